#pragma once

#include <array>
#include <vector>

#include "pathvg/core/box.h"

namespace pathvg {

/// Where the model looks for the text: a probability for each grid position. They sum to at most 1; in a model with a
/// confidence, the sum is lower the likelier it is that the target is absent.
struct HeatMap {
  Size cells;                 ///< The number of grid positions across and down.
  Box extent;                 ///< What the grid covers, in image pixels. It overhangs an image that is not square.
  std::vector<float> shares;  ///< The probability of each grid position, row by row.
};

/// The outer ring and then the holes, each a list of x and y in image pixels. A model that was taught only with points
/// gives one ring of one point.
using Polygon = std::vector<std::vector<std::array<double, 2>>>;

struct Prediction {
  std::vector<ScoredBox> boxes;  ///< Best first, and at least one, except from find_all or an objects model.
  HeatMap heat = {};             ///< For a model that gives a single box, this is its regression token's attention.
  std::vector<Polygon> outlines = {};  ///< One for each box from an objects model, and none from the others.
};

}  // namespace pathvg
