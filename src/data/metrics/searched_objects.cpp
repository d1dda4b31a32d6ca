#include "data/metrics/searched_objects.h"

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/geometry/polygons.h"
#include "data/importers/foreign_boxes.h"
#include "data/importers/masks.h"
#include "data/objects/object_file.h"
#include "data/regions/outlines.h"
#include "data/slide/slide.h"

namespace pathvg::metrics {
namespace {

/// The rows of all slides, unless the truth is in files of annotations.
std::optional<datasets::Split> truth_as_rows(const fs::path& truth, datasets::Phrases& phrases,
                                             const std::string& only_text) {
  const std::string extension = ascii_lower(truth.extension().string());
  std::optional<datasets::Split> rows;
  if (extension == ".jsonl") rows = datasets::read_split(truth);
  if (extension == ".csv") rows = datasets::read_csv_boxes(truth, {.only_text = only_text});
  for (datasets::Annotation& row : rows ? std::span(rows->rows) : std::span<datasets::Annotation>())
    row.expressions[0] = phrases.of(row.expressions[0]);
  if (fs::is_directory(truth) && files_under(truth, {".geojson", ".json", ".xml"}).empty())
    rows = datasets::read_masks(truth, only_text, phrases);
  if (rows) datasets::refuse_bad_rows(rows->bad_rows);
  return rows;
}

using RowsByStem = std::map<std::string, std::vector<datasets::Annotation>>;

RowsByStem rows_by_stem(const datasets::Split& all) {
  RowsByStem by_stem;
  for (const datasets::Annotation& row : all.rows) {
    datasets::Annotation& own = by_stem[fs::path(datasets::base_name(row.image)).stem()].emplace_back(row);
    own.file = row.image;
    own.expressions.resize(1);
  }
  return by_stem;
}

datasets::LabelledImage labels_among_rows(const datasets::Split& own, const regions::SearchRecord& search) {
  std::vector<datasets::LabelledImage> images = datasets::labelled_images(own, search.size);
  if (images.size() != 1)
    refuse("{}: has {} image called {}", own.source, images.empty() ? "no" : "more than one",
           search.slide.stem().string());
  return std::move(images[0]);
}

/// Adds to `frames` the areas in which QuPath was told to detect cells.
datasets::LabelledImage labels_in_file(const fs::path& file, const regions::SearchRecord& search,
                                       datasets::Phrases& phrases, const std::string& only_text,
                                       std::vector<Region>& frames) {
  datasets::LabelledImage image{.file = "", .name = "", .group = search.slide, .size = search.size};
  const std::vector<regions::Outline> outlines = regions::read_outlines(file, regions::origin_of(search.bounds));
  const std::vector<std::string> texts = regions::texts_of(outlines);
  const bool has_detections = std::ranges::any_of(outlines, &regions::Outline::is_detection);
  for (size_t index = 0; const regions::Outline& outline : outlines) {
    const std::string& text = texts[index++];
    if (intersection(outline.box, search.bounds).area() == 0)
      refuse("{}: feature {} has no area on {}; was it drawn on another slide?", file.string(), outline.feature,
             search.slide.string());
    if (outline.is_ignored()) image.unknown.push_back(outline.box);
    if (outline.marks_area()) continue;
    if (has_detections && outline.frames_detections(outlines)) {
      frames.push_back(static_cast<const Region&>(outline));
      continue;
    }
    image.regions.push_back({outline, text.empty() ? only_text : phrases.of(text)});
    if (outline.kind == Kind::object && label_rings(outline).empty()) image.regions.back().rings.clear();
  }
  return image;
}

/// Takes the labels of the models' classes of tissue for tissue, and keeps only what lies where the search looked.
void fit_to_search(datasets::LabelledImage& image, const regions::SearchRecord& search,
                   std::span<const objects::ObjectClass> classes) {
  const UnitedAreas searched(search.outlines);
  std::vector<Region> kept;
  for (Region& region : image.regions) {
    for (const objects::ObjectClass& one : classes) {
      if (one.kind == Kind::tissue && text::text_key(one.text) == text::text_key(region.text))
        region.kind = Kind::tissue;
    }
    if (region.text.empty()) continue;
    if (region.kind == Kind::tissue && !search.outlines.empty()) {
      for (const Shape& part : searched.parts_of(region)) kept.push_back({part, region.text});
    } else if (search.outlines.empty() || searched.contains(region.centroid())) {
      kept.push_back(std::move(region));
    }
  }
  image.regions = std::move(kept);
  image.file = image.name = search.slide;
  image.mpp = search.mpp;
}

/// Nobody looked for cells outside the frames, so nothing there is right or wrong.
void keep_framed(std::span<const Region> frames, datasets::LabelledImage& image, std::vector<objects::Object>& found) {
  if (frames.empty()) return;
  const UnitedAreas framed(frames);
  std::erase_if(image.regions,
                [&](const Region& one) { return one.kind != Kind::tissue && !framed.contains(one.centroid()); });
  std::erase_if(found,
                [&](const objects::Object& one) { return one.kind != Kind::tissue && !framed.contains(one.centre); });
}

}  // namespace

bool is_search_of_objects(const fs::path& found) {
  const std::vector<fs::path> files = search_files(found);
  return !files.empty() && regions::SearchRecord::read_head(files[0]).is_of_objects;
}

ScoredObjects score_searched_objects(const SearchAndTruth& settings) {
  const std::vector<fs::path> files = search_files(settings.regions);
  const regions::SearchRecord first = regions::SearchRecord::read_head(files.at(0));
  objects::Findings findings = objects::read_all_findings(files[0].parent_path());
  ScoredObjects scored{"search", {}, {}, ObjectScores(findings.classes)};
  const std::string only_text = findings.classes.size() == 1 ? findings.classes[0].text : "Object";
  datasets::Phrases phrases(settings.phrases);
  const std::optional<datasets::Split> rows = truth_as_rows(settings.truth, phrases, only_text);
  if (files.size() > 1 && !rows && !fs::is_directory(settings.truth))
    refuse("for several slides, --truth must be a folder");
  RowsByStem by_stem = rows ? rows_by_stem(*rows) : RowsByStem();
  for (const fs::path& file : files) {
    const regions::SearchRecord search = regions::SearchRecord::read_head(file);
    search.refuse_other_search(first);
    if (!search.is_complete)
      refuse("{}: some tiles could not be read, and their targets would count as missed; search a whole copy",
             file.string());
    if (&file != files.data()) findings = objects::read_all_findings(file.parent_path());
    std::vector<Region> frames;
    datasets::LabelledImage& image = scored.images.emplace_back(
        rows ? labels_among_rows({rows->name, rows->source, by_stem[search.slide.stem()]}, search)
             : labels_in_file(truth_file_of(file, search, settings.truth), search, phrases, only_text, frames));
    fit_to_search(image, search, findings.classes);
    keep_framed(frames, image, findings.objects);
    scored.scores.add(image, findings.objects);
    scored.found.push_back(std::move(findings.objects));
  }
  return scored;
}

}  // namespace pathvg::metrics
