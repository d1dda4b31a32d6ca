#pragma once

#include "pathvg/datasets/options.h"
#include "pathvg/datasets/split.h"
#include "pathvg/slide/geojson.h"

namespace pathvg::datasets {

struct CutTile {
  slide::Window window;
  Size size;
  std::string image;  ///< The tile's path in the data set. The file name also records its window.
};

struct CutSlide {
  std::vector<CutTile> tiles;
  Split split;  ///< The group of every row is the slide's name.
};

/// Plans tiles that hold each annotation whole, at a seeded place so that a model cannot learn to look in the middle.
/// An annotation that is too large for a tile gets one that covers more of the slide. `label` chooses the text of a
/// row, and is auto, name, description or class.
CutSlide plan_cuts(const slide::Slide& slide, const std::string& name, const fs::path& geojson,
                   const std::string& label, const CuttingOptions& options, uint64_t seed);

}  // namespace pathvg::datasets
