#pragma once

#include <functional>
#include <string_view>

#include "base/image/image.h"

// Each format has a function that gives the size, and one that decodes. The first refuses whatever can be known without
// decoding, such as a file that is cut short.

namespace pathvg::image {

[[noreturn]] void refuse_truncated();
/// For a whole image that had 16 bits, and has been reduced to 8.
void refuse_unused_bits(const cv::Mat& pixels);
/// Refuses an empty image, and one past 200 megapixels.
Size checked_size(uint64_t width, uint64_t height);

Size jpeg_size(std::string_view bytes);
ReducedImage decode_jpeg(std::string_view bytes, const std::function<double(Size)>& least_side);

Size png_size(std::string_view bytes);
Size bmp_size(std::string_view bytes);
Image decode_png_or_bmp(std::string_view bytes);

enum class Alpha : uint8_t { straight, premultiplied };
/// Lays RGBA pixels over white, which is what empty glass looks like.
Image over_white(const cv::Mat4b& pixels, Alpha kind);

}  // namespace pathvg::image
