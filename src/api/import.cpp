#include "pathvg/api/import.h"

#include <deque>

#include "pathvg/api/settings.h"
#include "pathvg/core/fail.h"
#include "pathvg/datasets/parquet.h"
#include "pathvg/datasets/shards.h"
#include "pathvg/datasets/validation_split.h"

namespace pathvg::api {
namespace {

constexpr std::array imported_splits{"train", "val", "test"};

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
  set.add("slide", &slide, "Import a slide that was annotated in QuPath, or a folder of them");
  set.add("output_dir", &output_dir, "The new data set's folder");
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
          "QuPath's exported annotations, or a folder of them named after the slides; by default beside each slide");
  cutting.declare(set);
}

ImportResult import_data_set(const ImportSettings& settings, Observer& observer) {
  const ObserverScope observing(observer);
  if (std::ranges::count(std::array{settings.coco, settings.csv, settings.parquet, settings.slide}, fs::path()) != 3)
    refuse("give one of --coco, --csv, --parquet and --slide");
  require(!settings.output_dir.empty(), "output_dir");
  if (!settings.parquet.empty()) return import_shards(settings);
  if (settings.val_share + settings.test_share >= 1) refuse("val_share and test_share leave nothing to train on");
  const auto file_of = [&](const char* name) { return settings.output_dir / fmt::format("{}.jsonl", name); };
  for (const char* name : imported_splits) {
    if (fs::exists(file_of(name)))
      refuse("{}: exists; remove it, or name another --output_dir", file_of(name).string());
  }

  const auto splits = datasets::divide_rows(
      settings.slide.empty() ? datasets::import_boxes(settings) : datasets::import_slides(settings), settings);
  ImportResult result;
  std::deque<AtomicFile> files;
  for (size_t i = 0; i < splits.size(); ++i) {
    if (splits[i].rows.empty()) continue;
    files.emplace_back(file_of(imported_splits[i]));
    for (const datasets::Annotation& row : splits[i].rows)
      files.back().write(json_line(datasets::annotation_to_json(row)));
    result.splits.push_back(
        {file_of(imported_splits[i]), splits[i].rows.size(), datasets::count_independent(splits[i])});
  }
  for (AtomicFile& file : files) file.commit();
  return result;
}

}  // namespace pathvg::api
