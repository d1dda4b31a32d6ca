#include <map>
#include <ranges>

#include "base/output/folder_lock.h"
#include "base/output/output_folder.h"
#include "commands/settings.h"
#include "data/importers/dividing.h"
#include "data/importers/importing.h"
#include "data/importers/parquet.h"
#include "data/importers/rounds.h"
#include "data/importers/shards.h"
#include "data/splits/validation_split.h"

namespace pathvg::commands {
namespace {

struct ImportSettings : datasets::ImportOptions {
  fs::path parquet;
  bool add = false;

  void declare(OptionSet& set);
};

struct ImportedSplit {
  fs::path file;
  size_t rows = 0;
  size_t negative_rows = 0;
  std::optional<size_t> units = {};  ///< Its patients, slides or images, where the import divided them itself.
};

struct ImportResult {
  std::vector<ImportedSplit> splits = {};
  std::optional<size_t> unpacked_images = {};                            ///< For parquet shards.
  std::vector<std::pair<std::string, size_t>> boxes_of_expression = {};  ///< The commonest first.
};

fs::path split_file(const ImportSettings& settings, size_t split) {
  return settings.output_dir / fmt::format("{}.jsonl", datasets::imported_splits[split]);
}

bool has_slides(const ImportSettings& settings) {
  return !settings.slide.empty() || !settings.normal.empty() || !settings.review.empty() || !settings.viewing.empty();
}

datasets::Split import_rows(const ImportSettings& settings, OutputFolder& output,
                            std::span<const datasets::Annotation> earlier) {
  return has_slides(settings) ? datasets::import_slides(settings, output.staging(), earlier)
                              : datasets::import_boxes(settings);
}

std::array<datasets::Split, 3> make_set(const ImportSettings& settings) {
  if (settings.val_share + settings.test_share >= 1) refuse("val_share and test_share leave nothing to train on");
  const auto refuse_if_there = [&](size_t split) {
    if (fs::exists(split_file(settings, split)))
      refuse("{}: exists; give --add to add to this set, or name another --output_dir",
             split_file(settings, split).string());
  };
  // train.jsonl comes last, so without it the other splits may be a killed import's. Those are kept if they are the
  // same.
  refuse_if_there(0);
  OutputFolder output(settings.output_dir, {});
  datasets::Split rows = import_rows(settings, output, {});
  if (datasets::has_own_splits(rows))
    warn_of_unused(settings, "val_share test_share seed",
                   "on a set with splits of its own, unless you give --own_splits false");
  auto splits = datasets::divide_rows(std::move(rows), settings);
  for (size_t split = 0; split < splits.size(); ++split) {
    if (splits[split].rows.empty()) {
      refuse_if_there(split);
      continue;
    }
    AtomicFile file(output.staging() / split_file(settings, split).filename());
    for (const datasets::Annotation& row : splits[split].rows) file.write(json_line(datasets::annotation_to_json(row)));
    file.commit();
  }
  output.commit("train.jsonl");
  return splits;
}

std::array<datasets::Split, 3> add_to_set(const ImportSettings& settings) {
  datasets::GrowingSet set(settings.output_dir);
  warn_of_unused(settings, "tile_size magnification", "with --add, where tiles are cut like the set's images");
  OutputFolder output(settings.output_dir, {});
  return set.add(import_rows(settings, output, set.rows()), [&] { output.add_staged(); });
}

void warn_of_flags_for_other_formats(const ImportSettings& settings) {
  if (!has_slides(settings))
    warn_of_unused(settings, "annotations found reviewed magnification tile_size", "without --slide");
  if (has_slides(settings)) warn_of_unused(settings, "image_base group_key", "on slides");
  if (settings.normal.empty() && settings.viewing.empty())
    warn_of_unused(settings, "normal_tiles", "without --normal or --viewing");
  if (settings.coco.empty()) warn_of_unused(settings, "box_format crowds", "without --coco");
  if (settings.csv.empty() && !has_slides(settings)) warn_of_unused(settings, "box_size", "without --csv or --slide");
  if (!settings.yolo.empty()) warn_of_unused(settings, "text_key group_key", "with --yolo");
  if (!settings.masks.empty()) warn_of_unused(settings, "text_key group_key image_base", "with --masks");
  if (settings.masks.empty() && settings.csv.empty() && !has_slides(settings))
    warn_of_unused(settings, "text", "without --masks, --csv or --slide");
  if (settings.add) warn_of_unused(settings, "val_share test_share", "with --add");
  if (!settings.parquet.empty())
    warn_of_unused(settings,
                   "image_base text_key phrases group_key group_pattern own_splits val_share test_share seed mpp",
                   "with --parquet");
}

std::vector<std::pair<std::string, size_t>> count_expressions(std::span<const datasets::Split> splits) {
  std::map<std::string, size_t> counts;
  for (const datasets::Split& split : splits) {
    for (const datasets::Annotation& row : split.rows) counts[row.expressions[0]] += row.has_box() ? 1 : 0;
  }
  std::vector<std::pair<std::string, size_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  return sorted;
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

void ImportSettings::declare(OptionSet& set) {
  set.begin_group("Import");
  set.add("coco", &coco, "Import a COCO JSON file, or a folder with one for each split");
  set.add("csv", &csv, "Import a table with a row for each box or point, or a folder with one for each split");
  set.add("voc", &voc, "Import a folder of Pascal VOC files");
  set.add("yolo", &yolo, "Import a YOLO set: its data.yaml, or a folder with classes.txt");
  set.add("masks", &masks,
          "Import a folder with images/, and label pictures of the same names in objects/, classes/ or both");
  set.add("parquet", &parquet, "Unpack a parquet shard of images, or a folder of them, into images/");
  set.add("slide", &slide,
          "Import a slide that was annotated in QuPath, ASAP or ImageScope, a folder of them, or a CSV manifest; may "
          "be repeated");
  set.add("normal", &normal, "Like --slide, for slides that hold no target at all; their tissue gives negative rows");
  set.add(
      "review", &review,
      "Import the decisions in a folder that pathvg review has shown; --slide is needed only if the slides have moved");
  set.add("viewing", &viewing,
          "Import the places that were looked at, from a folder that pathvg viewing wrote; it needs no review");
  set.add("output_dir", &output_dir, "The data set's folder");
  set.add("add", &add, "Add to the set in output_dir, as a later round of annotations; its tile size and splits stay");
  set.add("image_base", &image_base, "Folder of the images; by default they are looked for beside the annotations");
  set.add("text", &text, "What to call the objects and points that have no class");
  set.add("tissue", &tissue,
          "A class whose outlines are areas of tissue, such as Stroma, and not objects to count; may be repeated");
  set.add("text_key", &text_key, "The column or key that holds the expression; for slides, name, description or class");
  set.add(
      "phrases", &phrases,
      "A table of two columns, or a JSON object, that gives each class a phrase; an empty phrase leaves the class out");
  set.add("box_size", &box_size,
          "For a model of boxes: take each point as a square of this many pixels; on a slide, level-0 pixels")
      .range(0, 1e5);
  set.add("box_format", &box_format, {"auto", "xywh", "xyxy"},
          "Whether a COCO file's boxes are a corner with width and height, or two corners");
  set.add("crowds", &crowds, "Keep the boxes that a COCO file marks as crowds");
  set.add("skip_invalid", &skip_invalid, "Leave out bad rows, which otherwise stop the import");
  set.begin_group("Splits");
  set.add("own_splits", &own_splits,
          "Keep the train, val and test splits that a set comes with; false divides it anew");
  set.add("group_key", &group_key, "The column or image key that names the patient or slide");
  set.add("group_pattern", &group_pattern, "A regular expression that finds the patient or slide in a file's name");
  set.add("val_share", &val_share, "Fraction of the patients, slides or images that go into val").range(0, 0.9);
  set.add("test_share", &test_share, "Fraction of the patients, slides or images that go into test").range(0, 0.9);
  set.add("seed", &seed, "Random seed for the splits, and for where tiles are cut");
  set.begin_group("Slides");
  set.add("annotations", &annotations,
          "A GeoJSON or XML file, a folder of them named after the slides, or the folder of a search whose regions you "
          "corrected; by default beside each slide");
  set.add("found", &found,
          "The folder of the search that the annotations correct, if they were saved elsewhere; its deleted regions "
          "give negative rows");
  set.add(
      "reviewed", &reviewed,
      "You have checked that the regions of a search are right and that none is missing, so the rest of their tiles is "
      "background");
  set.add("normal_tiles", &normal_tiles,
          "The most tiles to cut from each normal slide, or from the tissue that a viewing passed over")
      .range(1);
  cutting.declare(set);
}

ImportResult import_data_set(const ImportSettings& settings) {
  const std::array sources{settings.coco, settings.csv, settings.voc, settings.yolo, settings.masks, settings.parquet};
  const auto is_given = [](const fs::path& path) { return !path.empty(); };
  if (std::ranges::count_if(sources, is_given) + (has_slides(settings) ? 1 : 0) != 1)
    refuse("give one of --coco, --csv, --voc, --yolo, --masks, --parquet and --slide, or --review or --viewing");
  if (std::ranges::count_if(std::array{settings.annotations, settings.review, settings.viewing}, is_given) > 1)
    refuse("give only one of --annotations, --review and --viewing");
  warn_of_flags_for_other_formats(settings);
  require(!settings.output_dir.empty(), "output_dir");
  if (!settings.parquet.empty() && settings.add)
    refuse("--add does not go with --parquet, whose shards bring their own splits");
  const FolderLock lock(settings.output_dir);
  if (!settings.parquet.empty()) return import_shards(settings);

  const std::array<datasets::Split, 3> splits = settings.add ? add_to_set(settings) : make_set(settings);
  ImportResult result{.boxes_of_expression = count_expressions(splits)};
  for (size_t index = 0; const datasets::Split& split : splits) {
    const fs::path file = split_file(settings, index++);
    if (split.rows.empty()) continue;
    result.splits.push_back(
        {file, split.rows.size(), split.rows.size() - split.rows_with_boxes(), datasets::count_independent(split)});
  }
  return result;
}

Json run_import(const Call& call) {
  const auto settings = settings_from<ImportSettings>(call.flags);
  const ImportResult result = import_data_set(settings);
  if (result.unpacked_images)
    call.print("{}: {} images\n", (settings.output_dir / "images").string(), *result.unpacked_images);
  for (const auto& [file, rows, negatives, units] : result.splits)
    call.print("{}: {} rows{}{}\n", file.string(), rows,
               units ? fmt::format(" from {} patients, slides or images", *units) : "",
               negatives > 0 ? fmt::format("; {} are negative", negatives) : "");
  constexpr size_t most_shown = 50;
  for (const auto& [expression, rows] : result.boxes_of_expression | std::views::take(most_shown))
    call.print("{:8}  {}\n", rows, expression);
  if (const size_t all = result.boxes_of_expression.size(); all > most_shown)
    call.print("and {} more expressions\n", all - most_shown);
  Json splits = Json::array();
  for (const ImportedSplit& split : result.splits)
    splits.push_back({{"file", split.file}, {"rows", split.rows}, {"negative_rows", split.negative_rows}});
  return splits;
}

}  // namespace

Command import_command() {
  return {"import",
          "Make a data set from annotated slides, a review, masks, COCO, CSV, VOC, YOLO or parquet",
          "--slide slides --output_dir set",
          "slide annotations review masks coco csv voc yolo output_dir add image_base phrases text tissue mpp",
          declared<ImportSettings>(),
          run_import};
}

}  // namespace pathvg::commands
