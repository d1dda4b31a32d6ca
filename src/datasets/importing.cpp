#include "pathvg/datasets/importing.h"

#include <algorithm>
#include <regex>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/datasets/foreign_boxes.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/datasets/validation_split.h"
#include "pathvg/datasets/tile_names.h"

namespace pathvg::datasets {
namespace {

/// Rewrites each row's image path relative to the output folder, so that the images can stay where they are.
void point_at_images(Split& split, const ImportOptions& options) {
  DataOptions data;
  data.data_root = options.image_base.empty() ? fs::absolute(split.source).parent_path() : options.image_base;
  data.image_base = data.data_root;
  locate_images(split, data);
  size_t missing = 0;
  for (Annotation& row : split.rows) {
    if (row.file.empty()) ++missing;
    if (!row.file.empty())
      row.image =
          fs::proximate(fs::absolute(row.file).parent_path(), options.output_dir) / fs::path(row.file).filename();
  }
  if (missing > 0)
    log_warning("the images of {} rows are not in {}; give their folder as --image_base, here or in training", missing,
                data.data_root.string());
}

}  // namespace

void refuse_or_skip_bad_rows(const Split& split, bool skip_invalid) {
  if (!split.bad_rows.empty() && !skip_invalid)
    refuse("{} bad rows; mend them, or leave them out with --skip_invalid:{}", split.bad_rows.size(),
           list_some(split.bad_rows));
  if (!split.bad_rows.empty()) log_warning("left out {} bad rows:{}", split.bad_rows.size(), list_some(split.bad_rows));
  if (split.rows.empty()) refuse("{}: has no box to import", split.source);
}

void group_by_pattern(Split& split, const std::string& pattern, std::string (*name_of)(const Annotation&)) try {
  if (pattern.empty()) return;
  const std::regex expression(pattern);
  for (Annotation& row : split.rows) {
    const std::string name = name_of(row).substr(0, 255);
    std::smatch match;
    if (!std::regex_search(name, match, expression) || match.length(match.size() > 1 ? 1 : 0) == 0)
      refuse("--group_pattern finds no patient or slide in the name {}", name);
    row.group = match.str(match.size() > 1 ? 1 : 0);
  }
} catch (const std::regex_error& error) {
  refuse("--group_pattern is no regular expression: {}", error.what());
}

Split import_boxes(const ImportOptions& options) {
  const ForeignKeys keys{options.group_key, options.text_key};
  Split split = options.csv.empty() ? read_coco_boxes(options.coco, keys) : read_csv_boxes(options.csv, keys);
  refuse_or_skip_bad_rows(split, options.skip_invalid);
  group_by_pattern(split, options.group_pattern, [](const Annotation& row) { return base_name(row.image); });
  if (split.rows[0].group.empty())
    log_warning(
        "no patient or slide is named, so one's images may fall in several splits; set --group_key or --group_pattern");
  point_at_images(split, options);
  return split;
}

std::array<Split, 3> divide_rows(Split train, const ImportOptions& options) {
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
    log_info("{}", tile_place(train.rows[0]) ? "training will hold out an area of the slide for validation" : "train on it with --val_split none");
  }
  return {std::move(train), std::move(validation), std::move(test)};
}

}  // namespace pathvg::datasets
