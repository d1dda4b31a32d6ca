#include "data/splits/folds.h"

#include <algorithm>

#include "base/core/fail.h"
#include "base/core/random.h"
#include "data/splits/independence.h"

namespace pathvg::datasets {

std::vector<int> assign_folds(const Split& split, int folds) {
  // Images are told apart by their paths as the split spells them, so that folds need no image to be at hand.
  std::vector<Annotation> rows(split.rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    rows[row].file = fs::path(split.rows[row].image).lexically_normal();
    rows[row].group = split.rows[row].group;
  }
  const std::vector<size_t> component = connected_components(rows);
  std::vector<size_t> first_rows;
  std::vector<size_t> sizes(rows.size());
  for (const size_t first : component) {
    if (sizes[first]++ == 0) first_rows.push_back(first);
  }
  if (std::ssize(first_rows) < folds)
    refuse("{}: has only {} patients, slides or images, which cannot fill {} folds", split.source, first_rows.size(),
           folds);

  // The largest go first, each to the fold that is smallest so far. The shuffle orders those of one size.
  Random(0, Stream::folds).shuffle(first_rows);
  std::ranges::stable_sort(first_rows, std::greater(), [&](size_t first) { return sizes[first]; });
  std::vector<size_t> rows_of_fold(folds);
  std::vector<int> fold_of(rows.size());
  for (const size_t first : first_rows) {
    const auto smallest = std::ranges::min_element(rows_of_fold);
    *smallest += sizes[first];
    fold_of[first] = static_cast<int>(smallest - rows_of_fold.begin());
  }
  for (size_t row = 0; row < rows.size(); ++row) fold_of[row] = fold_of[component[row]];
  return fold_of;
}

bool has_seen_fold(const DataOptions& trained_on, const DataOptions& scored_on) {
  if (scored_on.folds == 0 ||
      std::pair(trained_on.folds, trained_on.fold) == std::pair(scored_on.folds, scored_on.fold))
    return false;
  // The checksum of the rows is known only for a run with folds, and it finds them wherever they have moved.
  if (!scored_on.folded_rows.empty() && scored_on.folded_rows == trained_on.folded_rows) return true;
  std::error_code absent;
  return trained_on.train_split == scored_on.train_split &&
         fs::equivalent(trained_on.splits_folder(), scored_on.splits_folder(), absent);
}

}  // namespace pathvg::datasets
