#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <bit>
#include <limits>

#include "base/core/fail.h"
#include "base/image/decoders.h"

// OpenCV decodes these two. It gives no size without decoding, so their headers are read here.

namespace pathvg::image {
namespace {

uint32_t number_at(std::string_view bytes, size_t offset, size_t count, std::endian order) {
  if (offset + count > bytes.size()) refuse_truncated();
  uint32_t value = 0;
  for (size_t i = 0; i < count; ++i)
    value = value << 8U | static_cast<uint8_t>(bytes[offset + (order == std::endian::big ? i : count - 1 - i)]);
  return value;
}

}  // namespace

Size png_size(std::string_view bytes) {
  const Size size = checked_size(number_at(bytes, 16, 4, std::endian::big), number_at(bytes, 20, 4, std::endian::big));
  // OpenCV allocates whatever length a chunk states, so each is checked against the file first. A chunk is its length,
  // its name, its data and a checksum.
  for (size_t chunk = 8;;) {
    const size_t end = chunk + 12 + number_at(bytes, chunk, 4, std::endian::big);
    if (end > bytes.size()) refuse_truncated();
    if (bytes.substr(chunk + 4, 4) == "IEND") return size;
    chunk = end;
  }
}

Size bmp_size(std::string_view bytes) {
  const auto field = [&](size_t offset, size_t count) { return number_at(bytes, offset, count, std::endian::little); };
  if (field(14, 4) < 40) refuse("the BMP is of the old OS/2 kind; save it as PNG");
  // A negative height means that the rows run from the top down.
  const Size size = checked_size(field(18, 4), std::abs(int64_t{static_cast<int32_t>(field(22, 4))}));
  const uint64_t row_bytes = (uint64_t{field(28, 2)} * size.width + 31) / 32 * 4;
  const bool is_run_length_coded = field(30, 4) == 1 || field(30, 4) == 2;
  if (!is_run_length_coded && field(10, 4) + row_bytes * size.height > bytes.size()) refuse_truncated();
  return size;
}

Image decode_png_or_bmp(std::string_view bytes) {
  if (bytes.size() > std::numeric_limits<int>::max()) refuse("the file is past the limit of 2 GiB");
  cv::Mat pixels;
  try {
    pixels =
        cv::imdecode(cv::_InputArray(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size())),
                     cv::IMREAD_UNCHANGED);
  } catch (const cv::Exception& error) {
    refuse("the image cannot be decoded: {}", error.err);
  }
  if (pixels.empty()) refuse_truncated();
  // 65535 / 257 is exactly 255.
  if (pixels.depth() == CV_16U) {
    pixels.convertTo(pixels, CV_8U, 1 / 257.0);
    refuse_unused_bits(pixels);
  }
  if (pixels.channels() == 2) refuse("the image has two channels; save it as grey or RGB");
  // Many programs leave the fourth byte of a BMP's pixels at 0, and mean nothing by it.
  if (pixels.channels() == 4 && (!bytes.starts_with("BM") || cv::sum(pixels)[3] > 0)) {
    cv::cvtColor(pixels, pixels, cv::COLOR_BGRA2RGBA);
    return over_white(pixels, Alpha::straight);
  }
  Image image;
  cv::cvtColor(pixels, image, pixels.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
  return image;
}

}  // namespace pathvg::image
