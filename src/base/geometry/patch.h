#pragma once

#include <opencv2/core.hpp>

#include <map>
#include <vector>

#include "base/geometry/region.h"

namespace pathvg {

/// The pixels of row y from x1 up to, but without, x2.
struct Run {
  int y = 0;
  int x1 = 0;
  int x2 = 0;

  auto operator<=>(const Run&) const = default;
};

/// A set of pixels, as runs in reading order of which no two touch. Its size grows with a shape's height and not with
/// its area, so it holds a whole tumour as easily as a nucleus.
using Patch = std::vector<Run>;

/// The pixels of `window` whose centres lie in the shape. Two shapes that share an edge share no pixel.
Patch pixels_of(const Shape& shape, const cv::Rect& window = {-(1 << 29), -(1 << 29), 1 << 30, 1 << 30});

/// The pixels of each number but 0 in a label picture.
std::map<int, Patch> patches_of(const cv::Mat1i& labels);

/// Makes a patch of any runs, which may overlap and come in any order.
Patch merged(std::vector<Run> runs);
Patch common(const Patch& one, const Patch& other);
Patch without(const Patch& one, const Patch& other);
double area_of(const Patch& patch);

/// The patch must lie within the picture.
template <class Pixel>
void paint(cv::Mat_<Pixel>& picture, const Patch& patch, const Pixel& value) {
  for (const auto& [y, x1, x2] : patch) std::fill(picture[y] + x1, picture[y] + x2, value);
}

}  // namespace pathvg
