#include "pathvg/image/image.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include <limits>

#include "image_header.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/mapped_file.h"

namespace pathvg::image {
namespace {

/// Composites BGRA pixels over white, which is what empty glass looks like, and returns them as RGB.
Image over_white(const cv::Mat4b& pixels, bool premultiplied) {
  Image image(pixels.size());
  auto out = image.begin();
  for (const cv::Vec4b& pixel : pixels) {
    const double alpha = pixel[3] / 255.0;
    const cv::Vec3d colour(pixel[2], pixel[1], pixel[0]);
    *out++ = colour * (premultiplied ? 1 : alpha) + cv::Vec3d::all(255 * (1 - alpha));
  }
  return image;
}

Image to_rgb(cv::Mat pixels, bool premultiplied) {
  // 65535 / 257 is exactly 255.
  if (pixels.depth() == CV_16U) pixels.convertTo(pixels, CV_8U, 1 / 257.0);
  if (pixels.depth() != CV_8U)
    refuse("the samples are signed or floating-point; save the image with 8 or 16 unsigned bits");
  if (pixels.channels() == 4) return over_white(pixels, premultiplied);
  if (pixels.channels() == 2) refuse("the image has two channels; save it as grey or RGB");
  Image image;
  cv::cvtColor(pixels, image, pixels.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
  return image;
}

cv::Mat decoded(const cv::Mat& pixels) {
  if (pixels.empty()) refuse("the image is damaged, or compressed in a way that cannot be decoded");
  return pixels;
}

/// Decodes from memory, because libjpeg-turbo uses its fast Huffman decoder only while several kilobytes of input are
/// at hand, and it reads a file four kilobytes at a time.
ReducedImage decode_jpeg(std::string_view bytes, Size size, double least_side) {
  if (bytes.size() > std::numeric_limits<int>::max()) refuse("the JPEG is past the limit of 2 GiB");
  int reduction = 1;
  int scaling_flag = 0;
  // Despite their names, these flags hold only the scale. IMREAD_COLOR_RGB chooses the colours.
  for (const int flag :
       {cv::IMREAD_REDUCED_GRAYSCALE_2, cv::IMREAD_REDUCED_GRAYSCALE_4, cv::IMREAD_REDUCED_GRAYSCALE_8}) {
    if (std::min(size.width, size.height) < 2 * reduction * least_side) break;
    reduction *= 2;
    scaling_flag = flag;
  }
  const cv::_InputArray input(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
  return {decoded(cv::imdecode(input, scaling_flag | cv::IMREAD_COLOR_RGB | cv::IMREAD_IGNORE_ORIENTATION)), reduction};
}

}  // namespace

Size probe_image(const fs::path& path) { return read_image_header(path, MappedFile(path).bytes()).size; }

Image read_image(const fs::path& path) { return read_reduced_image(path, INFINITY).image; }

ReducedImage read_reduced_image(const fs::path& path, double least_side) {
  return read_reduced_image(path, [&](Size /*size*/) { return least_side; });
}

ReducedImage read_reduced_image(const fs::path& path, const std::function<double(Size)>& least_side) {
  const MappedFile file(path);
  const ImageHeader header = read_image_header(path, file.bytes());
  return within(path.string(), [&]() -> ReducedImage {
    if (header.is_jpeg) return decode_jpeg(file.bytes(), header.size, least_side(header.size));
    return {to_rgb(decoded(cv::imread(path.string(), cv::IMREAD_UNCHANGED)), header.premultiplied)};
  });
}

std::string encode_image_file(const Image& image, const std::string& extension, int quality) {
  cv::Mat bgr;
  cv::cvtColor(image, bgr, cv::COLOR_RGB2BGR);
  std::vector<uint8_t> bytes;
  if (!cv::imencode(extension, bgr, bytes, {cv::IMWRITE_JPEG_QUALITY, quality}))
    fail("an image cannot be encoded as {}", extension);
  return {bytes.begin(), bytes.end()};
}

void write_image(const fs::path& path, const Image& image) {
  write_file(path, encode_image_file(image, path.extension().string()));
}

}  // namespace pathvg::image
