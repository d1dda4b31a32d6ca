#pragma once

#include "pathvg/core/box.h"

namespace pathvg {

/// Where a scaled image lies on the square canvas.
struct Placement {
  Size image;
  Size scaled;
  int left = 0;
  int top = 0;
  int canvas = 0;

  bool operator==(const Placement&) const = default;

  /// In the middle, with its long side scaled to `long_side`.
  static Placement centred(Size image, int long_side, int canvas);

  [[nodiscard]] CanvasBox to_canvas(const Box& box) const;
  /// Clipped to the image.
  [[nodiscard]] Box to_image(const CanvasBox& box) const;
  /// The whole canvas, with its margins.
  [[nodiscard]] Box canvas_in_image() const;
};

}  // namespace pathvg
