#include "data/importers/dividing.h"

#include <nlohmann/json.hpp>

#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/importers/rounds.h"
#include "data/splits/independence.h"
#include "data/splits/tile_names.h"
#include "data/splits/validation_split.h"

namespace pathvg::datasets {
namespace {

/// Returns how many rows it took out.
size_t remove_shared_rows(Split& split, const Split& held_out) {
  const std::vector<bool> is_shared = shared_with(split, held_out);
  const Annotation* first = split.rows.data();
  return std::erase_if(split.rows, [&](const Annotation& row) { return is_shared[&row - first]; });
}

}  // namespace

void settle_own_splits(Split& set, bool is_wanted) {
  for (Annotation& row : set.rows) {
    if (is_wanted && !is_missing_cell(row.split) && split_named(row.split).empty())
      refuse("{}: its split {} is not train, val or test; rename it, or divide the rows anew with --own_splits false",
             set.source, excerpt(row.split));
    row.split = is_wanted ? split_named(row.split) : "";
  }
  if (!has_own_splits(set)) return;
  if (const size_t lost = std::erase_if(set.rows, [](const Annotation& row) { return row.split.empty(); }); lost > 0)
    log_warning("{}: left out {} rows that are in none of its splits; --own_splits false divides all the rows anew",
                set.source, lost);
}

std::array<Split, 3> divide_by_own_splits(Split set) {
  std::array<Split, 3> splits;
  for (Annotation& row : set.rows)
    splits[std::ranges::find(imported_splits, row.split) - imported_splits.begin()].rows.push_back(std::move(row));
  log_info("{}: keeping its own splits", set.source);
  auto& [train, validation, test] = splits;
  const size_t of_validation = remove_shared_rows(validation, test);
  const size_t of_train = remove_shared_rows(train, test) + remove_shared_rows(train, validation);
  if (of_train > 0 && train.rows.empty())
    refuse("{}: every patient or picture in its train is also held out; divide it anew with --own_splits false",
           set.source);
  if (of_train + of_validation > 0)
    log_warning(
        "its splits share patients, pictures or copies of a picture, so {} rows of train and {} of val are left out; "
        "--own_splits false divides all the rows anew",
        of_train, of_validation);
  return splits;
}

bool has_own_splits(const Split& split) {
  return std::ranges::any_of(split.rows, [](const Annotation& row) { return !row.split.empty(); });
}

std::array<Split, 3> divide_rows(Split train, const ImportOptions& options) {
  if (has_own_splits(train)) return divide_by_own_splits(std::move(train));
  const auto take = [&](const char* name, double share) {
    if (share == 0) return Split{};
    if (count_independent(with_boxes_only(train)) > 1) return hold_out(train, options.seed, share);
    log_warning("there are too few patients, slides or images for a {} split", name);
    return Split{};
  };
  Split test = take("test", options.test_share);
  // The test rows are gone, so the validation share is scaled up to remain a share of all the rows.
  Split validation = take("val", options.val_share / (1 - options.test_share));
  if (validation.rows.empty() && count_independent(with_boxes_only(train)) == 1) {
    log_info("{}", tile_place(train.rows[0]) ? "training will hold out an area of the slide for validation"
                                             : "train on it with --val_split none");
  }
  return {std::move(train), std::move(validation), std::move(test)};
}

}  // namespace pathvg::datasets
