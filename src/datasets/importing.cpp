#include "pathvg/datasets/importing.h"

#include <algorithm>
#include <map>
#include <regex>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/cutting.h"
#include "pathvg/datasets/foreign_boxes.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/datasets/validation_split.h"

namespace pathvg::datasets {
namespace {

void refuse_or_skip_bad_rows(const Split& split, bool skip_invalid) {
  if (!split.bad_rows.empty() && !skip_invalid)
    refuse("{} bad rows; mend them, or leave them out with --skip_invalid:{}", split.bad_rows.size(),
           list_some(split.bad_rows));
  if (!split.bad_rows.empty()) log_warning("left out {} bad rows:{}", split.bad_rows.size(), list_some(split.bad_rows));
  if (split.rows.empty()) refuse("{}: has no box to import", split.source);
}

/// Sets each row's group from the pattern's match in its name: the first capture group, or else the whole match.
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

/// Finds a slide's GeoJSON file. Returns an empty path if it has none.
fs::path annotations_of(const fs::path& slide, const std::string& name, const fs::path& geojson) {
  if (!geojson.empty() && !fs::is_directory(geojson)) return geojson;
  const fs::path folder = geojson.empty() ? slide.parent_path() : geojson;
  for (const std::string& file :
       {name + ".geojson", slide.filename().string() + ".geojson", name + "/regions.geojson"}) {
    if (fs::exists(folder / file)) return folder / file;
  }
  return {};
}

}  // namespace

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

Split import_slides(const ImportOptions& options) {
  const std::string label = options.text_key.empty() ? "auto" : ascii_lower(options.text_key);
  if (std::ranges::count(split("auto name description class", ' '), label) == 0)
    refuse("for slides, --text_key is name, description or class");
  const std::vector<fs::path> slides = slide::list_slides(options.slide);
  if (slides.size() > 1 && fs::is_regular_file(options.geojson))
    refuse("for a folder of slides, --geojson must be a folder too");
  Split all{"", options.slide, {}};
  std::map<fs::path, std::vector<CutTile>> tiles;
  for (size_t index = 0; const std::string& name : slide::slide_names(slides)) {
    const fs::path& slide = slides[index++];
    const fs::path geojson = annotations_of(slide, name, options.geojson);
    if (geojson.empty()) {
      log_warning("{}: has no {}.geojson, and is left out; --geojson says where to look", slide.string(), name);
      continue;
    }
    CutSlide cut = plan_cuts(slide::Slide(slide), name, geojson, label, options.cutting, options.seed + index * 65'537);
    std::ranges::move(cut.split.rows, std::back_inserter(all.rows));
    std::ranges::move(cut.split.bad_rows, std::back_inserter(all.bad_rows));
    tiles[slide] = std::move(cut.tiles);
  }
  refuse_or_skip_bad_rows(all, options.skip_invalid);
  group_by_pattern(all, options.group_pattern, [](const Annotation& row) { return row.group; });
  for (const auto& [path, cuts] : tiles) {
    const slide::Slide slide(path);
    Progress progress({path.filename(), "tiles", std::ssize(cuts)});
    for (int64_t done = 0; const auto& [window, size, image] : cuts) {
      image::write_image(options.output_dir / image, slide.read(window, size));
      progress.update(++done);
    }
  }
  return all;
}

std::array<Split, 3> divide_rows(Split train, const ImportOptions& options) {
  const auto take = [&](const char* name, double share) {
    if (share == 0) return Split{};
    if (count_independent(train) > 1) return hold_out(train, options.seed, share);
    log_warning("there are too few patients, slides or images for a {} split", name);
    return Split{};
  };
  Split test = take("test", options.test_share);
  // The test rows are gone, so the validation share is scaled up to remain a share of all the rows.
  Split validation = take("val", options.val_share / (1 - options.test_share));
  if (validation.rows.empty() && count_independent(train) == 1) log_warning("train on it with --val_split none");
  return {std::move(train), std::move(validation), std::move(test)};
}

}  // namespace pathvg::datasets
