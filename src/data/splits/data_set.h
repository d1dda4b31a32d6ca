#pragma once

#include <string>
#include <vector>

#include "data/splits/options.h"
#include "data/splits/split.h"

namespace pathvg::datasets {

/// Whether the set is one of those of TransCP, the model that PathVG grew from. They have no knowledge sentences.
bool is_transcp_set(const std::string& dataset);

/// Whether load_split reads the header of every image. Of several ranks only one needs to, since the sizes serve only
/// to check and score the boxes, and training clips each box again as it loads the image.
enum class ImageHeaders : uint8_t { read, skip };

/// A data set's splits, by name. A name may also be a file's path.
class DataSet {
 public:
  explicit DataSet(DataOptions options, RowReader read_rows = read_jsonl_rows);

  [[nodiscard]] const DataOptions& options() const { return options_; }
  [[nodiscard]] bool has_split(const std::string& name) const;
  /// The splits that test_split lists or, if it is empty, the left-out fold or else those of testA, testB and test that
  /// exist.
  [[nodiscard]] std::vector<std::string> test_split_names() const;

  /// Reads a split's rows without looking at any image. If several files match the name, they must hold the same rows.
  /// If val has no file of its own, it is testA followed by testB. With folds, the training split lacks the chosen
  /// fold, which is the split "fold".
  [[nodiscard]] Split open_split(const std::string& name, BadRows bad_rows = BadRows::refuse) const;
  /// A split that is ready for a model: every image is found and whole, and every box is clipped to its image.
  [[nodiscard]] Split load_split(const std::string& name, ImageHeaders headers = ImageHeaders::read) const;
  /// The fingerprint of the training split before it is divided into folds.
  [[nodiscard]] std::string folded_rows() const;

 private:
  [[nodiscard]] Split read_whole_split(const std::string& name, BadRows bad_rows) const;
  [[nodiscard]] Split join_test_splits() const;

  DataOptions options_;
  RowReader read_rows_;
};

/// Logs how many rows a split has, and where they came from.
void log_split(const Split& split);

}  // namespace pathvg::datasets
