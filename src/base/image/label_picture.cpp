#include "base/image/label_picture.h"

#include <opencv2/imgcodecs.hpp>

#include <map>

#include "base/core/fail.h"
#include "base/core/mapped_file.h"
#include "base/image/decoders.h"
#include "base/image/tiff_file.h"

namespace pathvg::image {
namespace {

Size label_picture_size(const fs::path& path, std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return png_size(bytes);
  if (bytes.starts_with("BM")) return bmp_size(bytes);
  const TiffFile tiff = open_tiff(path, "r");
  if (!tiff) refuse("a label picture must be a PNG, TIFF or BMP file; JPEG changes the numbers");
  if (TIFFLastDirectory(tiff.get()) == 0) refuse("has several pages, and a label picture has one");
  uint32_t width = 0;
  uint32_t height = 0;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  return checked_size(width, height);
}

/// The index of each colour in a PNG's or a TIFF's palette, which OpenCV has replaced by the colours; empty without
/// one.
std::map<int, int> palette_of(const fs::path& path, std::string_view bytes) {
  std::map<int, int> indices;
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(bytes.at(at)); };
  if (const size_t chunk = bytes.find("PLTE");
      bytes.starts_with("\x89PNG") && byte(25) == 3 && chunk != std::string::npos) {
    for (int index = 0; index < (256 * byte(chunk - 2) + byte(chunk - 1)) / 3; ++index) {
      const size_t at = chunk + 4 + size_t{3} * index;
      indices.try_emplace(65536 * byte(at) + 256 * byte(at + 1) + byte(at + 2), index);
    }
  } else if (const TiffFile tiff = open_tiff(path, "r")) {
    std::array<uint16_t*, 3> colours{};
    uint16_t bits = 0;
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_BITSPERSAMPLE, &bits);
    if (bits > 8 || TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, colours.data(), &colours[1], &colours[2]) == 0)
      return {};
    for (int index = 0; index < 1 << bits; ++index)
      indices.try_emplace(65536 * (colours[0][index] / 256) + 256 * (colours[1][index] / 256) + colours[2][index] / 256,
                          index);
  }
  return indices;
}

LabelPicture numbers_in(const cv::Mat& pixels, const std::map<int, int>& palette) {
  cv::Mat whole;
  cv::Mat again;
  pixels.convertTo(whole, CV_32S);
  whole.convertTo(again, pixels.depth());
  if (cv::norm(pixels, again, cv::NORM_INF) != 0 || !cv::checkRange(whole, true, nullptr, 0, INT_MAX))
    refuse("its pixels must be whole numbers from 0 up");
  std::vector<cv::Mat> bgr;
  cv::split(whole, bgr);
  const bool is_grey = bgr.size() < 3 || (cv::norm(bgr[0], bgr[1]) == 0 && cv::norm(bgr[0], bgr[2]) == 0);
  if (bgr.size() < 3 || (is_grey && palette.empty())) return {bgr[0]};
  if (pixels.depth() != CV_8U) refuse("has colours of more than 8 bits; save it with one number for each pixel");
  cv::Mat1i colours = bgr[2] * 65536 + bgr[1] * 256 + bgr[0];
  if (palette.empty()) {
    if (bgr.size() == 4) colours.setTo(0, bgr[3] == 0);
    return {colours, true};
  }
  for (int& pixel : colours) {
    if (!palette.contains(pixel)) refuse("its palette cannot be read; save it as a grey PNG");
    pixel = palette.at(pixel);
  }
  return {colours};
}

}  // namespace

LabelPicture read_label_picture(const fs::path& path, Size of_image) {
  const MappedFile file(path);
  return within(path.string(), [&] {
    if (const Size size = label_picture_size(path, file.bytes()); size != of_image)
      refuse("is {}x{}, but its image is {}x{}", size.width, size.height, of_image.width, of_image.height);
    try {
      const cv::Mat pixels = cv::imread(path, cv::IMREAD_UNCHANGED);
      if (pixels.empty()) refuse_truncated();
      return numbers_in(pixels, palette_of(path, file.bytes()));
    } catch (const cv::Exception& error) {
      refuse("cannot be decoded: {}", error.err);
    }
  });
}

}  // namespace pathvg::image
