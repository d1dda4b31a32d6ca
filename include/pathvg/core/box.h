#pragma once

#include <algorithm>

namespace pathvg {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

/// A box given by its corners, with y pointing down. `Space` keeps boxes of different coordinate systems from being
/// mixed.
template <class Space>
struct BasicBox {
  double x1 = 0;
  double y1 = 0;
  double x2 = 0;
  double y2 = 0;

  [[nodiscard]] double width() const { return x2 - x1; }
  [[nodiscard]] double height() const { return y2 - y1; }
  [[nodiscard]] double area() const { return std::max(width(), 0.0) * std::max(height(), 0.0); }
  bool operator==(const BasicBox&) const = default;
};

/// A box in the pixels of the user's image.
using Box = BasicBox<struct ImagePixels>;

/// A box in fractions of the canvas that the model sees.
using CanvasBox = BasicBox<struct CanvasFractions>;

struct ScoredBox {
  Box box;
  double score = 1;  ///< From 0 to 1. Always 1 from models that give a single box.
};

/// The part that two boxes share. Its area is 0 if they do not overlap.
Box intersection(const Box& a, const Box& b);

/// Intersection over union; 0 if both are empty.
double iou(const Box& a, const Box& b);

Box clip(const Box& box, Size image);

}  // namespace pathvg
