#pragma once

#include <cstddef>
#include <cstdint>

#include "pathvg/core/box.h"

namespace pathvg {

/// An image of 8-bit values in the caller's memory. The strides are in bytes, and may be negative or 0, so that planar,
/// BGR, cropped and flipped images need no copy. For BGR, point at the first pixel's red, and give a channel stride of
/// -1.
struct ImageView {
  const uint8_t* pixels = nullptr;  ///< The first channel of the top left pixel.
  Size size;
  int channels = 3;  ///< 1 for grey, 3 for RGB, or 4 for RGB and alpha. What is transparent counts as white.
  std::ptrdiff_t channel_stride = 1;
  std::ptrdiff_t pixel_stride = channels;
  std::ptrdiff_t row_stride = pixel_stride * size.width;
};

}  // namespace pathvg
