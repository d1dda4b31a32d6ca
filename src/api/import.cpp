#include <regex>

#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/foreign_boxes.h"
#include "pathvg/datasets/image_files.h"
#include "pathvg/datasets/shards.h"
#include "pathvg/datasets/validation_split.h"
#include "pathvg/datasets/parquet.h"
#include "pathvg/datasets/cutting.h"
#include "settings.h"

namespace pathvg {
namespace {

constexpr std::array imported_splits{"train", "val", "test"};

void settle_bad_rows(const Split& split, bool skip_invalid) {
  if (!split.bad_rows.empty() && !skip_invalid)
    refuse("{} bad rows; mend them, or leave them out with --skip_invalid:{}", split.bad_rows.size(),
           list_some(split.bad_rows));
  if (!split.bad_rows.empty())
    logger().warn("left out {} bad rows:{}", split.bad_rows.size(), list_some(split.bad_rows));
  if (split.rows.empty()) refuse("{}: has no box to import", split.source);
}

/// The first bracketed part of the pattern's match in a name, or else the whole match.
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

/// Paths lead from the new set to the images where they are.
void point_at_images(Split& split, const ImportSettings& settings) {
  DataOptions data;
  data.data_root =
      settings.image_base.empty() ? fs::absolute(split.source).parent_path().string() : settings.image_base;
  data.image_base = data.data_root;
  locate_images(split, data);
  size_t missing = 0;
  for (Annotation& row : split.rows) {
    if (row.file.empty()) ++missing;
    if (!row.file.empty())
      row.image =
          fs::proximate(fs::absolute(row.file).parent_path(), settings.output_dir) / fs::path(row.file).filename();
  }
  if (missing > 0)
    logger().warn("the images of {} rows are not in {}; give their folder as --image_base, here or in training",
                  missing, data.data_root);
}

Split import_boxes(const ImportSettings& settings) {
  const ForeignKeys keys{settings.group_key, settings.text_key};
  Split split = settings.csv.empty() ? read_coco_boxes(settings.coco, keys) : read_csv_boxes(settings.csv, keys);
  settle_bad_rows(split, settings.skip_invalid);
  group_by_pattern(split, settings.group_pattern, [](const Annotation& row) { return base_name(row.image); });
  if (split.rows[0].group.empty())
    logger().warn(
        "no patient or slide is named, so one's images may fall in several splits; set --group_key or --group_pattern");
  point_at_images(split, settings);
  return split;
}

/// Empty if the slide has none.
fs::path annotations_of(const fs::path& slide, const std::string& name, const std::string& geojson) {
  if (!geojson.empty() && !fs::is_directory(geojson)) return geojson;
  const fs::path folder = geojson.empty() ? slide.parent_path() : fs::path(geojson);
  for (const std::string& file :
       {name + ".geojson", slide.filename().string() + ".geojson", name + "/regions.geojson"}) {
    if (fs::exists(folder / file)) return folder / file;
  }
  return {};
}

/// Every slide is planned before any tile is written, so that a bad annotation leaves nothing behind.
Split import_slides(const ImportSettings& settings) {
  const std::string label = settings.text_key.empty() ? "auto" : ascii_lower(settings.text_key);
  if (std::ranges::count(split("auto name description class", ' '), label) == 0)
    refuse("for slides, --text_key is name, description or class");
  const std::vector<fs::path> slides = list_slides(settings.slide);
  if (slides.size() > 1 && fs::is_regular_file(settings.geojson))
    refuse("for a folder of slides, --geojson must be a folder too");
  Split all{"", settings.slide, {}};
  std::map<fs::path, std::vector<CutTile>> tiles;
  for (size_t index = 0; const std::string& name : slide_names(slides)) {
    const fs::path& slide = slides[index++];
    const fs::path geojson = annotations_of(slide, name, settings.geojson);
    if (geojson.empty()) {
      logger().warn("{}: has no {}.geojson, and is left out; --geojson says where to look", slide.string(), name);
      continue;
    }
    CutSlide cut = plan_cuts(Slide(slide), name, geojson, label, settings.cutting, settings.seed + index * 65'537);
    std::ranges::move(cut.split.rows, std::back_inserter(all.rows));
    std::ranges::move(cut.split.bad_rows, std::back_inserter(all.bad_rows));
    tiles[slide] = std::move(cut.tiles);
  }
  settle_bad_rows(all, settings.skip_invalid);
  group_by_pattern(all, settings.group_pattern, [](const Annotation& row) { return row.group; });
  for (const auto& [path, cuts] : tiles) {
    const Slide slide(path);
    Progress progress({path.filename(), "tiles", std::ssize(cuts)});
    for (int64_t done = 0; const auto& [window, size, image] : cuts) {
      write_image(fs::path(settings.output_dir) / image, slide.read(window, size));
      progress.update(++done);
    }
  }
  return all;
}

/// Shards bring their own splits, so nothing is divided.
void import_shards(const ImportSettings& settings) {
  require_parquet_support();
  const auto [images, rows] =
      unpack_shards(list_shards(settings.parquet), settings.output_dir, "images", settings.skip_invalid);
  if (images == 0 && rows.empty()) refuse("{}: has no image or box to import", settings.parquet);
  fmt::print("{}: {} images\n", (fs::path(settings.output_dir) / "images").string(), images);
  for (const auto& [file, count] : rows) fmt::print("{}: {} rows\n", file, count);
}

/// With too few patients or slides for all three, val goes first, then test.
std::array<Split, 3> divide_rows(Split train, const ImportSettings& settings) {
  const auto take = [&](const char* name, double share) {
    if (share == 0) return Split{};
    if (count_independent(train) > 1) return hold_out(train, settings.seed, share);
    logger().warn("there are too few patients, slides or images for a {} split", name);
    return Split{};
  };
  Split test = take("test", settings.test_share);
  Split validation = take("val", settings.val_share / (1 - settings.test_share));
  if (validation.rows.empty() && count_independent(train) == 1) logger().warn("train on it with --val_split none");
  return {std::move(train), std::move(validation), std::move(test)};
}

}  // namespace

void ImportSettings::declare(OptionSet& set) {
  set.begin_group("Import");
  set.add("coco", &coco, "A COCO JSON file");
  set.add("csv", &csv, "Or a table with a row for each box");
  set.add("parquet", &parquet, "Or a parquet shard of images, or a folder of them, to unpack into images/");
  set.add("slide", &slide, "Or a slide, or a folder of them");
  set.add("output_dir", &output_dir, "The new set's folder");
  set.add("image_base", &image_base, "Folder of the images; by default that of the COCO or CSV file");
  set.add("text_key", &text_key, "The column or key of the expression; for slides, name, description or class");
  set.add("skip_invalid", &skip_invalid, "Leave bad rows out, and go on");
  set.begin_group("Splits");
  set.add("group_key", &group_key, "The column or image key that names the patient or slide");
  set.add("group_pattern", &group_pattern, "Instead, a regular expression that finds it in a file's name");
  set.add("val_share", &val_share, "Share of the patients, slides or images for val").range(0, 0.9);
  set.add("test_share", &test_share, "And for test").range(0, 0.9);
  set.add("seed", &seed, "Of the splits, and of where tiles are cut");
  set.begin_group("Slides");
  set.add("geojson", &geojson, "QuPath's export, or a folder of them named as the slides; by default beside each");
  cutting.declare(set);
}

void run_import(const Json& flags) {
  const auto settings = settings_from<ImportSettings>(flags);
  if (std::ranges::count(std::array{settings.coco, settings.csv, settings.parquet, settings.slide}, "") != 3)
    refuse("give one of --coco, --csv, --parquet and --slide");
  require(settings.output_dir, "output_dir");
  if (!settings.parquet.empty()) return import_shards(settings);
  if (settings.val_share + settings.test_share >= 1) refuse("val_share and test_share leave nothing to train on");
  const auto file_of = [&](const char* name) { return fs::path(settings.output_dir) / fmt::format("{}.jsonl", name); };
  for (const char* name : imported_splits) {
    if (fs::exists(file_of(name)))
      refuse("{}: exists; remove it, or name another --output_dir", file_of(name).string());
  }
  const auto splits = divide_rows(settings.slide.empty() ? import_boxes(settings) : import_slides(settings), settings);
  std::deque<AtomicFile> files;
  for (size_t i = 0; i < splits.size(); ++i) {
    if (splits[i].rows.empty()) continue;
    files.emplace_back(file_of(imported_splits[i]));
    for (const Annotation& row : splits[i].rows) files.back().write(json_line(annotation_to_json(row)));
    fmt::print("{}: {} rows from {} patients, slides or images\n", file_of(imported_splits[i]).string(),
               splits[i].rows.size(), count_independent(splits[i]));
  }
  for (AtomicFile& file : files) file.commit();
}

}  // namespace pathvg
