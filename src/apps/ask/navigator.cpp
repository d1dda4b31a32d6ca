#include "apps/ask/navigator.h"

#include "base/core/fail.h"
#include "data/regions/outlines.h"
#include "data/slide/slide.h"

namespace pathvg::ask {
namespace {

/// The slide's own file in a folder of them, or the one that search or viewing wrote in the slide's subfolder.
fs::path regions_in(const fs::path& folder, const slide::ListedSlide& slide) {
  if (fs::path own = slide::annotations_in(folder, slide); !own.empty()) return own;
  for (const char* name : {"regions.geojson", "actions.geojson"}) {
    if (fs::exists(folder / slide.name / name)) return folder / slide.name / name;
  }
  return {};
}

class GivenRegions final : public Navigator {
 public:
  explicit GivenRegions(fs::path regions) : regions_(std::move(regions)) {}

  Proposals propose(const slide::ListedSlide& listed, const std::vector<std::string>& /*texts*/) override {
    const fs::path file = fs::is_directory(regions_) ? regions_in(regions_, listed) : regions_;
    if (file.empty()) refuse("{}: has no {}.geojson", regions_.string(), listed.name);
    const slide::Slide slide(listed.path);
    Proposals proposals;
    for (const regions::Outline& outline : regions::read_annotated_areas(file, slide.bounds().tl(), /*box_size=*/1)) {
      if (outline.is_ignored()) continue;
      const Box box = intersection(outline.box, slide::box_of(slide.bounds()));
      if (box.area() == 0)
        refuse("{}: feature {} has no area on {}; was it drawn on another slide?", file.string(), outline.feature,
               listed.path.string());
      proposals.regions.push_back({box});
    }
    return proposals;
  }

 private:
  fs::path regions_;
};

}  // namespace

std::unique_ptr<Navigator> given_regions(const fs::path& regions) { return std::make_unique<GivenRegions>(regions); }

}  // namespace pathvg::ask
