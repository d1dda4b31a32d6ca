#include "pathvg/api/import.h"

#include <deque>

#include "pathvg/api/settings.h"
#include "pathvg/core/fail.h"
#include "pathvg/datasets/parquet.h"
#include "pathvg/datasets/shards.h"
#include "pathvg/datasets/validation_split.h"
#include "pathvg/datasets/rounds.h"

namespace pathvg::api {
namespace {

fs::path split_file(const ImportSettings& settings, size_t split) {
  return settings.output_dir / fmt::format("{}.jsonl", datasets::imported_splits[split]);
}

datasets::Split import_rows(const ImportSettings& settings, std::span<const datasets::Annotation> earlier) {
  return settings.coco.empty() && settings.csv.empty() ? datasets::import_slides(settings, earlier) : datasets::import_boxes(settings);
}

std::array<datasets::Split, 3> make_set(const ImportSettings& settings) {
  if (settings.val_share + settings.test_share >= 1) refuse("val_share and test_share leave nothing to train on");
  for (size_t split = 0; split < datasets::imported_splits.size(); ++split) {
    if (fs::exists(split_file(settings, split)))
      refuse("{}: exists; give --add to add to this set, or name another --output_dir", split_file(settings, split).string());
  }
  auto splits = datasets::divide_rows(import_rows(settings, {}), settings);
  std::deque<AtomicFile> files;
  for (size_t split = 0; split < splits.size(); ++split) {
    if (splits[split].rows.empty()) continue;
    files.emplace_back(split_file(settings, split));
    for (const datasets::Annotation& row : splits[split].rows) files.back().write(json_line(datasets::annotation_to_json(row)));
  }
  for (AtomicFile& file : files) file.commit();
  return splits;
}

std::array<datasets::Split, 3> add_to_set(const ImportSettings& settings) {
  datasets::GrowingSet set(settings.output_dir);
  return set.add(import_rows(settings, set.rows()).rows);
}

/// Shards bring their own splits, so nothing is divided.
ImportResult import_shards(const ImportSettings& settings) {
  datasets::require_parquet_support();
  const auto [images, rows] = datasets::unpack_shards(datasets::list_shards(settings.parquet), settings.output_dir,
                                                      "images", settings.skip_invalid);
  if (images == 0 && rows.empty()) refuse("{}: has no image or box to import", settings.parquet.string());
  ImportResult result{.unpacked_images = images};
  for (const auto& [file, count] : rows) result.splits.push_back({file, count});
  return result;
}

}  // namespace

void ImportSettings::declare(OptionSet& set) {
  set.begin_group("Import");
  set.add("coco", &coco, "Import a COCO JSON file");
  set.add("csv", &csv, "Import a table with a row for each box");
  set.add("parquet", &parquet, "Unpack a parquet shard of images, or a folder of them, into images/");
  set.add("slide", &slide, "Import a slide that was annotated in QuPath, a folder of them, or a CSV manifest; may be repeated");
  set.add("normal", &normal, "Like --slide, for slides that hold no target at all; their tissue gives negative rows");
  set.add("output_dir", &output_dir, "The data set's folder");
  set.add("add", &add, "Add to the set in output_dir, as a later round of annotations; its tile size and splits stay");
  set.add("image_base", &image_base, "Folder of the images; by default that of the COCO or CSV file");
  set.add("text_key", &text_key, "The column or key that holds the expression; for slides, name, description or class");
  set.add("skip_invalid", &skip_invalid, "Leave out bad rows, which otherwise stop the import");
  set.begin_group("Splits");
  set.add("group_key", &group_key, "The column or image key that names the patient or slide");
  set.add("group_pattern", &group_pattern, "A regular expression that finds the patient or slide in a file's name");
  set.add("val_share", &val_share, "Fraction of the patients, slides or images that go into val").range(0, 0.9);
  set.add("test_share", &test_share, "Fraction of the patients, slides or images that go into test").range(0, 0.9);
  set.add("seed", &seed, "Random seed for the splits, and for where tiles are cut");
  set.begin_group("Slides");
  set.add("geojson", &geojson,
          "QuPath's exported annotations, a folder of them named after the slides, or the folder of a search whose regions you corrected; by default beside each slide");
  set.add("found", &found, "The folder of the search that the annotations correct, if they were saved elsewhere; its deleted regions give negative rows");
  set.add("reviewed", &reviewed, "Take a search's regions.geojson even if it is unchanged, because you have checked every region");
  set.add("normal_tiles", &normal_tiles, "The most tiles to cut from each normal slide").range(1);
  cutting.declare(set);
}

ImportResult import_data_set(const ImportSettings& settings, Observer& observer) {
  const ObserverScope observing(observer);
  const bool has_slides = !settings.slide.empty() || !settings.normal.empty();
  if (std::ranges::count(std::array{!settings.coco.empty(), !settings.csv.empty(), !settings.parquet.empty(), has_slides}, true) != 1)
    refuse("give one of --coco, --csv, --parquet and --slide");
  require(!settings.output_dir.empty(), "output_dir");
  if (!settings.parquet.empty() && settings.add) refuse("--add does not go with --parquet, whose shards bring their own splits");
  if (!settings.parquet.empty()) return import_shards(settings);

  ImportResult result;
  for (size_t index = 0; const datasets::Split& split : settings.add ? add_to_set(settings) : make_set(settings)) {
    const fs::path file = split_file(settings, index++);
    if (split.rows.empty()) continue;
    result.splits.push_back({file, split.rows.size(), split.rows.size() - split.rows_with_boxes(), datasets::count_independent(split)});
  }
  return result;
}

}  // namespace pathvg::api
