#pragma once

#include <array>

#include "pathvg/datasets/split.h"

namespace pathvg::datasets {

inline constexpr std::array imported_splits{"train", "val", "test"};

/// An imported data set, to which a later round of annotations is added.
class GrowingSet {
 public:
  /// Refuses a folder without train.jsonl.
  explicit GrowingSet(fs::path folder);

  /// The rows of all its splits.
  [[nodiscard]] const std::vector<Annotation>& rows() const { return rows_; }

  /// Adds rows, which replace the earlier ones of their images. A known image, patient or slide stays in its split, and
  /// a new one goes into train, so that scores on val and test stay comparable. The splits as they were are first
  /// copied into rounds/, and the rows that stay keep all their keys. Returns the splits' new rows.
  std::array<Split, 3> add(std::vector<Annotation> added);

 private:
  struct Line {
    size_t split;
    std::string text;
  };

  [[nodiscard]] fs::path file_of(size_t split) const;
  void keep_copies() const;

  fs::path folder_;
  std::vector<Annotation> rows_;
  std::vector<Line> lines_;  // One for each row.
};

}  // namespace pathvg::datasets
