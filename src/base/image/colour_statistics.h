#pragma once

#include <array>

namespace pathvg::image {

/// How an encoder expects its input to be normalised: for red, green and blue, on a scale from 0 to 1. The defaults are
/// ImageNet's.
struct ColourStatistics {
  std::array<float, 3> mean{0.485F, 0.456F, 0.406F};
  std::array<float, 3> deviation{0.229F, 0.224F, 0.225F};
};

}  // namespace pathvg::image
