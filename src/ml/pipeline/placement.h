#pragma once

#include "pathvg/core/box.h"

namespace pathvg::pipeline {

/// Where a scaled image lies on the square canvas.
struct Placement {
  Size image;  ///< The size before scaling.
  Size scaled;
  int left = 0;
  int top = 0;
  int canvas = 0;

  bool operator==(const Placement&) const = default;

  /// Centres the image on the canvas, with its long side scaled to `long_side`.
  static Placement centred(Size image, int long_side, int canvas);

  [[nodiscard]] CanvasBox to_canvas(const Box& box) const;
  /// Converts a box to image pixels, and clips it to the image.
  [[nodiscard]] Box to_image(const CanvasBox& box) const;
  /// The whole canvas in image pixels. Its margins reach beyond the image.
  [[nodiscard]] Box canvas_in_image() const;
};

}  // namespace pathvg::pipeline
