#pragma once

#include "base/core/options.h"
#include "data/slide/cohort.h"
#include "data/slide/tissue_map.h"

namespace pathvg::slide {

/// Which part of a slide a command works on.
struct TissueOptions {
  fs::path region;
  int saturation = 8;
  double min_tissue = 10'000;

  void declare(OptionSet& set);

  /// These options, with the slide's own file of outlines as the region: its manifest's, or that in a folder of them.
  [[nodiscard]] TissueOptions for_slide(const ListedSlide& slide) const;
  /// The region's outlines that lie on the slide; none without a region. Refuses a region that has no such outline.
  [[nodiscard]] std::vector<Region> read_region(const Slide& slide) const;
  /// Rules that resolve the tissue finely enough for tiles of `side` pixels. `mpp` is 0 where unknown.
  [[nodiscard]] TissueRules rules(const Slide& slide, double mpp, int side) const;
};

}  // namespace pathvg::slide
