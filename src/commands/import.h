#pragma once

#include <optional>
#include <vector>

#include "base/core/observer.h"
#include "data/importers/importing.h"

namespace pathvg::commands {

struct ImportSettings : datasets::ImportOptions {
  fs::path parquet;
  bool add = false;

  void declare(OptionSet& set);
};

struct ImportedSplit {
  fs::path file;
  size_t rows = 0;
  size_t negative_rows = 0;
  std::optional<size_t> units = {};  ///< Its patients, slides or images, where the import divided them itself.
};

struct ImportResult {
  std::vector<ImportedSplit> splits = {};
  std::optional<size_t> unpacked_images = {};                            ///< For parquet shards.
  std::vector<std::pair<std::string, size_t>> boxes_of_expression = {};  ///< The commonest first.
};

/// Makes a data set from another tool's boxes, parquet shards or annotated slides.
ImportResult import_data_set(const ImportSettings& settings, Observer& observer);

}  // namespace pathvg::commands
