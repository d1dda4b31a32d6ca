#include "data/slide/tissue_options.h"

#include "base/core/fail.h"
#include "base/geometry/geometry.h"
#include "data/regions/outlines.h"

namespace pathvg::slide {

void TissueOptions::declare(OptionSet& set) {
  set.add("region", &region,
          "A GeoJSON file from QuPath, or a folder of them named after the slides; only the inside of its outlines is "
          "read, and a search counts each name among them apart");
  set.add("saturation", &saturation,
          "Pixels whose colour differs from the slide's own glass by more than this, out of 255, count as tissue")
      .range(0, 254);
  set.add(
      "min_tissue", &min_tissue,
      "Pieces of tissue smaller than this many square microns are ignored, unless they lie in a crowd, as in a smear");
}

TissueOptions TissueOptions::for_slide(const ListedSlide& slide) const {
  TissueOptions own = *this;
  if (!slide.region.empty()) {
    own.region = slide.region;
  } else if (fs::is_directory(region)) {
    own.region = annotations_in(region, slide);
    if (own.region.empty()) refuse("{}: has no {}.geojson or .xml", region.string(), slide.name);
  }
  return own;
}

std::vector<Region> TissueOptions::read_region(const Slide& slide) const {
  if (region.empty()) return {};
  std::vector<regions::Outline> outlines = regions::read_annotated_areas(region, slide.bounds().tl());
  std::erase_if(outlines, [&](const regions::Outline& outline) {
    return intersection(outline.box, box_of(slide.bounds())).area() == 0;
  });
  if (outlines.empty())
    refuse("{}: has no outline on {}; was it drawn on another slide?", region.string(), slide.path().string());
  const auto last = std::ranges::stable_partition(outlines, std::not_fn(&regions::Outline::is_ignored));
  const std::vector<regions::Outline> ignored(last.begin(), last.end());
  outlines.erase(last.begin(), last.end());
  // A file that says only what to ignore leaves the rest of the slide.
  if (outlines.empty()) static_cast<Shape&>(outlines.emplace_back()) = Shape::rectangle(box_of(slide.bounds()));
  regions::cut_out(ignored, outlines);
  return {outlines.begin(), outlines.end()};
}

TissueRules TissueOptions::rules(const Slide& slide, double mpp, int side) const {
  const double long_side = std::max(slide.bounds().width, slide.bounds().height);
  // If the slide's scale is unknown, a piece of tissue must cover a sixteenth of a tile.
  const double least_area = mpp > 0 ? min_tissue / (mpp * mpp) : std::pow(side / 4.0, 2);
  return {std::min(side / 32.0, long_side / 512), saturation, least_area};
}

}  // namespace pathvg::slide
