#include "image_header.h"

#include <tiffio.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "pathvg/core/fail.h"
#include "pathvg/image/tiff_file.h"

namespace pathvg::image {
namespace {

using namespace std::string_view_literals;

constexpr int64_t max_pixels = 200'000'000;

[[noreturn]] void refuse_truncated() { refuse("the image is truncated or damaged; copy or download it again"); }

uint32_t big_endian(std::string_view bytes, size_t offset, size_t count) {
  if (offset + count > bytes.size()) refuse_truncated();
  uint32_t value = 0;
  for (const char byte : bytes.substr(offset, count)) value = value << 8U | static_cast<uint8_t>(byte);
  return value;
}

Size checked_size(uint32_t width, uint32_t height) {
  if (width == 0 || height == 0) refuse_truncated();
  if (uint64_t{width} * height > max_pixels)
    refuse("{}x{} is past the limit of 200 megapixels; for a slide, use pathvg search", width, height);
  return {static_cast<int>(width), static_cast<int>(height)};
}

Size jpeg_size(std::string_view bytes) {
  for (size_t at = 2;;) {
    at = bytes.find('\xFF', at);
    if (at == std::string_view::npos) refuse_truncated();
    const uint32_t marker = big_endian(bytes, at + 1, 1);
    // The markers C0 to CF start a frame, whose header holds the size. C4, C8 and CC in that range mean other things.
    const bool starts_frame = marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC;
    if (starts_frame) {
      const Size size = checked_size(big_endian(bytes, at + 7, 2), big_endian(bytes, at + 5, 2));
      // A complete file has the end marker FF D9 after the frame header. Compressed data never holds those bytes, and
      // an EXIF thumbnail's end marker comes before the frame.
      if (bytes.substr(at).rfind("\xFF\xD9"sv) == std::string_view::npos) refuse_truncated();
      return size;
    }
    // Skip a fill byte, or else the marker and its segment, whose length follows the marker.
    at += marker == 0xFF ? 1 : 2 + big_endian(bytes, at + 2, 2);
  }
}

Size png_size(std::string_view bytes) {
  const Size size = checked_size(big_endian(bytes, 16, 4), big_endian(bytes, 20, 4));
  if (bytes.rfind("IEND\xAE\x42\x60\x82"sv) == std::string_view::npos) refuse_truncated();
  return size;
}

// NOLINTBEGIN(cppcoreguidelines-pro-type-vararg): libtiff's interface.
ImageHeader tiff_header(const fs::path& path, size_t file_size) {
  const TiffFile tiff = open_tiff(path, "r");
  if (!tiff) refuse_truncated();

  uint32_t width = 0;
  uint32_t height = 0;
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEWIDTH, &width);
  TIFFGetField(tiff.get(), TIFFTAG_IMAGELENGTH, &height);
  const Size size = checked_size(width, height);

  const uint32_t pieces = TIFFIsTiled(tiff.get()) != 0 ? TIFFNumberOfTiles(tiff.get()) : TIFFNumberOfStrips(tiff.get());
  for (uint32_t piece = 0; piece < pieces; ++piece) {
    const uint64_t offset = TIFFGetStrileOffset(tiff.get(), piece);
    if (offset > file_size || TIFFGetStrileByteCount(tiff.get(), piece) > file_size - offset) refuse_truncated();
  }

  uint16_t bits = 0;
  uint16_t extra_count = 0;
  const uint16_t* extra_kinds = nullptr;
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_BITSPERSAMPLE, &bits);
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &extra_count, &extra_kinds);
  return {size, bits <= 8 || (extra_count > 0 && *extra_kinds == EXTRASAMPLE_ASSOCALPHA)};
}
// NOLINTEND(cppcoreguidelines-pro-type-vararg)

}  // namespace

ImageHeader read_image_header(const fs::path& path, std::string_view bytes) {
  return within(path.string(), [&]() -> ImageHeader {
    if (bytes.starts_with("\xFF\xD8"sv)) return {.size = jpeg_size(bytes), .is_jpeg = true};
    if (bytes.starts_with("\x89PNG"sv)) return {png_size(bytes)};
    if (bytes.starts_with("II"sv) || bytes.starts_with("MM"sv)) return tiff_header(path, bytes.size());
    refuse("{}", bytes.empty() ? "the file is empty" : "not a JPEG, PNG or TIFF image");
  });
}

}  // namespace pathvg::image
