#include "pathvg/data/image.h"

#include <ATen/ops/_upsample_bilinear2d_aa.h>
#include <ATen/ops/from_blob.h>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "image_header.h"
#include "pathvg/core/fail.h"
#include "pathvg/io/mapped_file.h"

namespace pathvg {
namespace {

/// OpenCV would log what we report ourselves, and start threads inside the loader's.
void calm_opencv() {
  [[maybe_unused]] static const bool once = [] {
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    cv::setNumThreads(0);
    return true;
  }();
}

/// BGRA on white, which is what empty glass looks like.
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
  if (pixels.depth() == CV_16U) pixels.convertTo(pixels, CV_8U, 1 / 257.0);
  if (pixels.depth() != CV_8U)
    refuse("the samples are signed or floating-point; save the image with 8 or 16 unsigned bits");
  if (pixels.channels() == 4) return over_white(pixels, premultiplied);
  if (pixels.channels() == 2) refuse("the image has two channels; save it as grey or RGB");
  Image image;
  cv::cvtColor(pixels, image, pixels.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
  return image;
}

/// [1, 3, H, W] over the pixels of a continuous image.
Tensor as_tensor(const Image& image) {
  return at::from_blob(image.data, {1, image.rows, image.cols, 3}, at::kByte).permute({0, 3, 1, 2});
}

}  // namespace

Size probe_image(const fs::path& path) { return read_image_header(path, bytes_of(map_file(path))).size; }

Image read_image(const fs::path& path) { return read_reduced_image(path, INFINITY).image; }

ReducedImage read_reduced_image(const fs::path& path, double least_side) {
  calm_opencv();
  const ImageHeader header = read_image_header(path, bytes_of(map_file(path)));
  int reduction = 1;
  int mode = cv::IMREAD_UNCHANGED;
  for (const int reduced : {cv::IMREAD_REDUCED_COLOR_2, cv::IMREAD_REDUCED_COLOR_4, cv::IMREAD_REDUCED_COLOR_8}) {
    if (!header.is_jpeg || std::min(header.size.width, header.size.height) < 2 * reduction * least_side) break;
    reduction *= 2;
    mode = reduced | cv::IMREAD_IGNORE_ORIENTATION;
  }
  return within(path.string(), [&]() -> ReducedImage {
    const cv::Mat pixels = cv::imread(path.string(), mode);
    if (pixels.empty()) refuse("the image is damaged, or compressed in a way that cannot be decoded");
    return {to_rgb(pixels, header.premultiplied), reduction};
  });
}

std::string encode_image_file(const Image& image, const std::string& extension, int quality) {
  calm_opencv();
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

Image resize_image(const Image& image, Size size) {
  const Image source = image.isContinuous() ? image : image.clone();
  Image resized(size.height, size.width);
  as_tensor(resized).copy_(
      at::_upsample_bilinear2d_aa(as_tensor(source), {size.height, size.width}, /*align_corners=*/false));
  return resized;
}

}  // namespace pathvg
