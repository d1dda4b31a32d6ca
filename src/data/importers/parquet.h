#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/core/json.h"

namespace pathvg::datasets {

/// A cell of an image column, which Hugging Face's `datasets` stores as a struct of `bytes` and `path`.
struct EmbeddedImage {
  std::string_view bytes;  ///< The image file. Empty if the writer stored only its path.
  std::string path;        ///< Empty if the image never was a file.
};

struct ParquetRow {
  size_t number = 0;                   ///< The row's number in its file, from 1.
  std::optional<EmbeddedImage> image;  ///< Nothing if the file has no image column.
  Json fields;                         ///< The other columns that hold text, numbers, or lists of those.
};

/// Refuses, with the remedy, if this build has no Apache Arrow.
void require_parquet_support();

/// Calls `visit` on each row, holding at most one row group in memory. An image's bytes last only for the call.
/// Of several image columns, the one called "image" is read, or else the first.
void read_parquet(const fs::path& path, const std::function<void(const ParquetRow&)>& visit);

}  // namespace pathvg::datasets
