#include "ml/pipeline/placement.h"

#include <algorithm>
#include <cmath>

namespace pathvg::pipeline {

Placement Placement::centred(Size image, int long_side, int canvas) {
  const double ratio = static_cast<double>(long_side) / std::max(image.width, image.height);
  // nearbyint rounds halves to the even neighbour, as Python's round() does.
  const auto scale = [&](int side) { return std::max(1, static_cast<int>(std::nearbyint(side * ratio))); };
  const Size scaled{scale(image.width), scale(image.height)};
  return {.image = image,
          .scaled = scaled,
          .left = (canvas - scaled.width) / 2,
          .top = (canvas - scaled.height) / 2,
          .canvas = canvas};
}

CanvasBox Placement::to_canvas(const Box& box) const {
  const auto across = [&](double x) { return (x * scaled.width / image.width + left) / canvas; };
  const auto down = [&](double y) { return (y * scaled.height / image.height + top) / canvas; };
  return {across(box.x1), down(box.y1), across(box.x2), down(box.y2)};
}

Box Placement::to_image(const CanvasBox& box) const {
  const auto across = [&](double x) { return (x * canvas - left) * image.width / scaled.width; };
  const auto down = [&](double y) { return (y * canvas - top) * image.height / scaled.height; };
  return clip({across(box.x1), down(box.y1), across(box.x2), down(box.y2)}, image);
}

Box Placement::canvas_in_image() const {
  const double x = static_cast<double>(image.width) / scaled.width;
  const double y = static_cast<double>(image.height) / scaled.height;
  return {-left * x, -top * y, (canvas - left) * x, (canvas - top) * y};
}

}  // namespace pathvg::pipeline
