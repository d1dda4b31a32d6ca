#include "data/importers/examples.h"

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "data/importers/foreign_boxes.h"
#include "data/labels/proposals.h"
#include "data/objects/corrections.h"
#include "data/objects/object_file.h"
#include "data/regions/outlines.h"
#include "data/splits/image_files.h"
#include "data/splits/independence.h"

namespace pathvg::datasets {
namespace {

Annotation example_at(const Shape& shape, const std::string& text, const fs::path& slide, double mpp) {
  Annotation row = Annotation::of({shape, text});
  row.image = row.file = slide;
  row.mpp = mpp;
  return row;
}

std::vector<Annotation> examples_in_table(const ExampleSource& source) {
  Split split = read_csv_boxes(source.examples, {});
  refuse_bad_rows(split.bad_rows);
  DataOptions data;
  data.data_root = data.image_base =
      source.image_base.empty() ? fs::absolute(source.examples).parent_path() : source.image_base;
  locate_images(split, data);
  for (const Annotation& row : split.rows) {
    if (row.file.empty())
      refuse("{}: {} is not in {}; give its folder as --image_base", split.place(row), row.image,
             data.data_root.string());
  }
  group_by_known_names(split);
  return std::move(split.rows);
}

fs::path slide_of_annotations(const ExampleSource& source) {
  if (!source.slide.empty()) return source.slide;
  const fs::path folder = source.image_base.empty() ? fs::absolute(source.examples).parent_path() : source.image_base;
  std::vector<fs::path> namesakes;
  for (std::error_code absent; const auto& entry : fs::directory_iterator(folder, absent)) {
    const bool is_slide = image::has_image_extension(entry) || slide::has_scanner_extension(entry);
    if (is_slide &&
        (slide::stem_of(entry) == source.examples.stem() || entry.path().filename() == source.examples.stem()))
      namesakes.push_back(entry);
  }
  if (namesakes.size() != 1) refuse("{}: name the slide that it was drawn on with --slide", source.examples.string());
  return namesakes[0];
}

std::vector<Annotation> examples_in_annotations(const ExampleSource& source) {
  const slide::Slide slide(slide_of_annotations(source));
  const std::vector<regions::Outline> outlines = regions::read_outlines(source.examples, slide.bounds().tl());
  const std::vector<std::string> texts = regions::texts_of(outlines);
  std::vector<Annotation> rows;
  for (size_t index = 0; index < outlines.size(); ++index) {
    const regions::Outline& outline = outlines[index];
    if (texts[index].empty() || outline.marks_area() || outline.kind == Kind::tissue) continue;
    rows.emplace_back(example_at(outline, texts[index], slide.path(), 0)).line = outline.feature;
  }
  if (rows.size() < outlines.size())
    log_info("{}: {} annotations are areas or have no class, and are no examples", source.examples.string(),
             outlines.size() - rows.size());
  return rows;
}

/// The same objects that the page learns from.
std::vector<Annotation> examples_in_review(const ExampleSource& source) {
  const fs::path moved = source.slide.empty() ? source.image_base : source.slide;
  std::vector<Annotation> rows;
  for (const ProposalFolder& own : read_proposal_folders(
           source.examples, moved.empty() ? std::vector<slide::ListedSlide>() : slide::list_slides({moved}), false)) {
    if (!fs::exists(own.folder / objects::clicks_name)) continue;
    own.check(slide::Slide(own.slide));
    const objects::Findings findings = objects::read_all_findings(own.folder);
    const objects::Corrections corrections(objects::ClickJournal(own.folder, own.slide_digest).clicks(), findings,
                                           own.mpp);
    if (corrections.unused > 0)
      log_warning("{}: {} clicks are on objects that its search has not found, and are no examples",
                  own.folder.string(), corrections.unused);
    for (const auto& [number, click] : corrections.latest) {
      if (!click.text.empty()) rows.push_back(example_at(Shape::point(click.place), click.text, own.slide, own.mpp));
    }
  }
  return rows;
}

}  // namespace

std::vector<Annotation> read_examples(const ExampleSource& source) {
  require_readable(source.examples);
  const std::string extension = ascii_lower(source.examples.extension().string());
  const bool is_drawn = extension == ".geojson" || extension == ".json" || extension == ".xml";
  std::vector<Annotation> rows = fs::is_directory(source.examples) ? examples_in_review(source)
                                 : is_drawn                        ? examples_in_annotations(source)
                                                                   : examples_in_table(source);
  if (rows.empty()) refuse("{}: has no example with a class", source.examples.string());
  for (Annotation& row : rows) row.mpp = source.mpp > 0 ? source.mpp : row.mpp;
  return rows;
}

}  // namespace pathvg::datasets
