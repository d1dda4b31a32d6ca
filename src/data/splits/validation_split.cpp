#include "data/splits/validation_split.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/random.h"
#include "base/core/strings.h"
#include "data/splits/data_set.h"
#include "data/splits/folds.h"
#include "data/splits/held_out_area.h"
#include "data/splits/image_files.h"

namespace pathvg::datasets {
namespace {

Split open_located(const DataSet& data, const std::string& name) {
  Split split = data.open_split(name);
  locate_images(split, data.options());
  return split;
}

/// The name of a test split that shares an image or a group with `validation`; empty if none does.
std::string overlapping_test_split(const Split& validation, const DataSet& data) {
  std::vector<std::string> names = data.test_split_names();
  for (const char* usual : {"testA", "testB", "test", fold_split_name}) {
    if (std::ranges::count(names, usual) == 0) names.emplace_back(usual);
  }
  for (const std::string& name : names) {
    if (name == "val" || !data.has_split(name)) continue;
    if (std::ranges::count(shared_with(validation, open_located(data, name)), true) > 0) return name;
  }
  return "";
}

/// With a few slides, a whole one is too much to give up, so an area of each is held out.
Split hold_out_for_validation(Split& train, uint64_t seed) {
  constexpr size_t fewest_slides_to_spare_one = 5;
  if (count_tiled_slides(train) == 0 || count_independent(with_boxes_only(train)) >= fewest_slides_to_spare_one)
    return hold_out(train, seed);
  Split held = hold_out_areas(train);
  if (held.rows.empty())
    log_warning(
        "{}: its tiles are too few, or overlap too much, to hold an area out, so no threshold is fitted; outline "
        "more targets, or import with a smaller --tile_size",
        train.source);
  return held;
}

}  // namespace

Split hold_out(Split& train, uint64_t seed, double share) {
  const std::vector<size_t> component = connected_components(train.rows);
  // Only groups with a box count here, so that neither part is left with nothing but negative rows.
  std::set<size_t> with_boxes;
  for (size_t row = 0; row < component.size(); ++row) {
    if (train.rows[row].has_box()) with_boxes.insert(component[row]);
  }
  std::vector<size_t> first_rows(with_boxes.begin(), with_boxes.end());
  if (first_rows.size() < 2)
    refuse("{}: all rows share one image or group, so none can be held out; set --val_split none", train.source);
  Random(seed, Stream::holdout).shuffle(first_rows);
  const auto count =
      std::clamp(std::lround(share * static_cast<double>(first_rows.size())), 1L, std::ssize(first_rows) - 1);
  std::unordered_set<size_t> chosen(first_rows.begin(), first_rows.begin() + count);
  std::vector<size_t> without_boxes;
  for (size_t row = 0; row < component.size(); ++row) {
    if (component[row] == row && !with_boxes.contains(row)) without_boxes.push_back(row);
  }
  Random(seed, Stream::holdout, 1).shuffle(without_boxes);
  chosen.insert(without_boxes.begin(),
                without_boxes.begin() + std::lround(share * static_cast<double>(without_boxes.size())));

  Split held{.name = "held_out", .source = train.source, .rows = {}, .exhaustive = train.exhaustive};
  std::vector<Annotation> kept;
  for (size_t row = 0; row < component.size(); ++row)
    (chosen.contains(component[row]) ? held.rows : kept).push_back(std::move(train.rows[row]));
  train.rows = std::move(kept);
  return held;
}

Split choose_validation(Split& train, const DataSet& data, const std::string& choice, uint64_t seed) {
  if (ascii_lower(choice) == "none") return {};
  const bool automatic = ascii_lower(choice) == "auto";
  if (automatic && !data.has_split("val")) return hold_out_for_validation(train, seed);

  Split validation = open_located(data, automatic ? "val" : choice);
  const std::string test = overlapping_test_split(validation, data);
  if (test.empty()) return validation;
  if (automatic) {
    log_info("val shares images or groups with {}, so part of the training split is held out instead", test);
    return hold_out_for_validation(train, seed);
  }
  log_warning("{} shares images or groups with {}: the best checkpoint's score there will be too high", choice, test);
  return validation;
}

}  // namespace pathvg::datasets
