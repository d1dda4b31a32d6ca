#include "base/core/fail.h"
#include "base/image/decoders.h"

namespace pathvg::image {
namespace {

/// Copies the view into packed pixels of `Channels` values. A grey value is repeated in each.
template <int Channels>
cv::Mat_<cv::Vec<uint8_t, Channels>> packed_copy(const ImageView& view) {
  cv::Mat_<cv::Vec<uint8_t, Channels>> copy(view.size.height, view.size.width);
  const std::ptrdiff_t channel_stride = view.channels == 1 ? 0 : view.channel_stride;
  const std::ptrdiff_t pixel_stride = view.pixel_stride;
  for (int y = 0; y < copy.rows; ++y) {
    const uint8_t* row = view.pixels + y * view.row_stride;
    uint8_t* out = copy.ptr(y);
    for (std::ptrdiff_t x = 0, width = copy.cols; x < width; ++x) {
      for (int channel = 0; channel < Channels; ++channel) *out++ = row[x * pixel_stride + channel * channel_stride];
    }
  }
  return copy;
}

}  // namespace

Image image_of(const ImageView& view) {
  const auto [width, height] = view.size;
  if (view.pixels == nullptr || width < 1 || height < 1)
    refuse("the image is empty: it is {}x{} pixels", width, height);
  if (view.channels != 1 && view.channels != 3 && view.channels != 4)
    refuse("an image must have 1, 3 or 4 channels, not {}", view.channels);
  checked_size(width, height);
  if (view.channels == 4) return over_white(packed_copy<4>(view), Alpha::straight);
  if (view.channels == 1 || view.channel_stride != 1 || view.pixel_stride != 3 || view.row_stride < 3L * width)
    return packed_copy<3>(view);
  // OpenCV has no matrix of constant values.
  return cv::Mat(height, width, CV_8UC3, const_cast<uint8_t*>(view.pixels), view.row_stride);
}

}  // namespace pathvg::image
