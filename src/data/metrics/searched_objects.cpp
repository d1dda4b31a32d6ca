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

datasets::LabelledImage labels_among_rows(const datasets::Split& all, const regions::SearchRecord& search) {
  datasets::Split own{all.name, all.source, {}};
  for (const datasets::Annotation& row : all.rows) {
    if (fs::path(datasets::base_name(row.image)).stem() != search.slide.stem()) continue;
    own.rows.emplace_back(row).file = row.image;
    own.rows.back().expressions.resize(1);
  }
  std::vector<datasets::LabelledImage> images = datasets::labelled_images(own, search.size);
  if (images.size() != 1)
    refuse("{}: has {} image called {}", all.source, images.empty() ? "no" : "more than one",
           search.slide.stem().string());
  return std::move(images[0]);
}

datasets::LabelledImage labels_in_file(const fs::path& file, const regions::SearchRecord& search,
                                       datasets::Phrases& phrases, const std::string& only_text) {
  datasets::LabelledImage image{.file = "", .name = "", .group = search.slide, .size = search.size};
  const std::vector<regions::Outline> outlines = regions::read_outlines(file, regions::origin_of(search.bounds));
  const std::vector<std::string> texts = regions::texts_of(outlines);
  for (size_t index = 0; const regions::Outline& outline : outlines) {
    const std::string& text = texts[index++];
    if (intersection(outline.box, search.bounds).area() == 0)
      refuse("{}: feature {} has no area on {}; was it drawn on another slide?", file.string(), outline.feature,
             search.slide.string());
    if (outline.is_ignored()) image.unknown.push_back(outline.box);
    if (outline.marks_area()) continue;
    image.regions.push_back({outline, text.empty() ? only_text : phrases.of(text)});
    if (outline.kind == Kind::object && label_rings(outline).empty()) image.regions.back().rings.clear();
  }
  return image;
}

/// Takes the labels of the models' classes of tissue for tissue, and keeps only what lies where the search looked.
void fit_to_search(datasets::LabelledImage& image, const regions::SearchRecord& search,
                   std::span<const objects::ObjectClass> classes) {
  const std::vector<Shape> searched(search.outlines.begin(), search.outlines.end());
  std::vector<Region> kept;
  for (Region& region : image.regions) {
    for (const objects::ObjectClass& one : classes) {
      if (one.kind == Kind::tissue && text::text_key(one.text) == text::text_key(region.text))
        region.kind = Kind::tissue;
    }
    if (region.text.empty()) continue;
    if (region.kind == Kind::tissue && !searched.empty()) {
      for (const Shape& part : parts_within(region, searched)) kept.push_back({part, region.text});
    } else if (searched.empty() ||
               std::ranges::any_of(searched, [&](const Shape& one) { return one.contains(region.centroid()); })) {
      kept.push_back(std::move(region));
    }
  }
  image.regions = std::move(kept);
  image.file = image.name = search.slide;
  image.mpp = search.mpp;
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
  for (const fs::path& file : files) {
    const regions::SearchRecord search = regions::SearchRecord::read_head(file);
    search.refuse_other_search(first);
    if (!search.is_complete)
      refuse("{}: some tiles could not be read, and their targets would count as missed; search a whole copy",
             file.string());
    if (&file != files.data()) findings = objects::read_all_findings(file.parent_path());
    datasets::LabelledImage& image = scored.images.emplace_back(
        rows ? labels_among_rows(*rows, search)
             : labels_in_file(truth_file_of(file, search, settings.truth), search, phrases, only_text));
    fit_to_search(image, search, findings.classes);
    scored.scores.add(image, findings.objects);
    scored.found.push_back(std::move(findings.objects));
  }
  return scored;
}

}  // namespace pathvg::metrics
