#pragma once

#include <nlohmann/json.hpp>

#include <array>
#include <functional>

#include "data/splits/split.h"

namespace pathvg::datasets {

inline constexpr std::array imported_splits{"train", "val", "test"};

/// An imported data set, to which a later round of annotations is added.
class GrowingSet {
 public:
  /// Refuses a folder without train.jsonl. Takes back a round that was left unfinished. The caller holds the folder.
  explicit GrowingSet(fs::path folder);

  /// The rows of all its splits.
  [[nodiscard]] const std::vector<Annotation>& rows() const { return rows_; }

  /// Adds rows, which replace the earlier ones of their images. A known image, patient or slide stays in its split, and
  /// a new one goes into train, so that scores on val and test stay comparable. The splits as they were are first
  /// copied into rounds/, and the rows that stay keep all their keys. Returns the splits' new rows.
  /// `before_writing` is called once nothing is left to refuse.
  std::array<Split, 3> add(Split added, const std::function<void()>& before_writing);

 private:
  struct Line {
    size_t split;
    Json json;
  };

  [[nodiscard]] fs::path file_of(size_t split) const;
  void choose_splits(std::vector<Annotation>& added) const;
  void refuse_unnamed_patient(const Annotation& row) const;
  void note_unlabelled_texts(std::vector<Annotation>& added);
  void replace_splits(const std::array<std::string, 3>& texts) const;
  void take_back_unfinished_round() const;

  fs::path folder_;
  std::vector<Annotation> rows_;
  std::vector<Line> lines_;  // One for each row.
};

}  // namespace pathvg::datasets
