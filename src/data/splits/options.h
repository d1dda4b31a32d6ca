#pragma once

#include <string>

#include "base/core/options.h"

namespace pathvg::datasets {

/// Where splits and images are.
struct DataOptions {
  fs::path data_root = ".";
  fs::path split_root;
  std::string dataset;
  fs::path image_base;
  std::string train_split = "train";
  std::string test_split;
  bool exhaustive = false;
  bool patients_from_names = true;
  int folds = 0;
  int fold = 0;
  std::string folded_rows;  ///< The fingerprint of the training split, as a run's record has it. It is no setting.

  [[nodiscard]] const fs::path& splits_folder() const { return split_root.empty() ? data_root : split_root; }
  void declare(OptionSet& set);
};

/// How annotated slides become tiles.
struct CuttingOptions {
  double mpp = 0;
  double magnification = 0;
  int tile_size = 1024;

  void declare(OptionSet& set);
};

}  // namespace pathvg::datasets
