#pragma once

#include "pathvg/datasets/split.h"
#include "pathvg/slide/geojson.h"
#include "pathvg/slide/options.h"

namespace pathvg {

struct CutTile {
  Window window;
  Size size;
  std::string image;  ///< Its path in the data set, which also gives its window.
};

struct CutSlide {
  std::vector<CutTile> tiles;
  Split split;  ///< Its rows' group is the slide's name.
};

/// Plans tiles that hold each annotation whole, at a seeded place so that a model cannot learn to look in the middle.
/// A tile for one that is too large takes in more of the slide. `label` is auto, name, description or class.
CutSlide plan_cuts(const Slide& slide, const std::string& name, const fs::path& geojson, const std::string& label,
                   const CuttingOptions& options, uint64_t seed);

}  // namespace pathvg
