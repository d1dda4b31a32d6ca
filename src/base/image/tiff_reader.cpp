#include "base/image/tiff_reader.h"

#include <opencv2/core.hpp>

#include <array>
#include <bit>
#include <map>

#include "base/core/fail.h"
#include "base/image/decoders.h"

// NOLINTBEGIN(cppcoreguidelines-pro-type-vararg): libtiff's interface.
namespace pathvg::image {
namespace {

template <class Value>
Value tag_of(const TiffFile& tiff, uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff.get(), tag, &value);
  return value;
}

void refuse_unknown_compression(uint16_t code) {
  if (TIFFIsCODECConfigured(code) != 0) return;
  const std::map<int, const char*> names{{33003, "JPEG 2000"}, {33004, "JPEG 2000"}, {33005, "JPEG 2000"},
                                         {34712, "JPEG 2000"}, {22610, "JPEG XR"},   {34934, "JPEG XR"},
                                         {50002, "JPEG XL"},   {52546, "JPEG XL"}};
  refuse("the TIFF's compression is {}, which pathvg cannot decode; save it with JPEG, LZW or deflate compression",
         names.contains(code) ? names.at(code) : fmt::format("number {}", code));
}

bool is_grey(uint16_t photometric) {
  return photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE;
}

[[noreturn]] void refuse_channels() {
  refuse("the TIFF holds separate grey channels or planes, and not one colour picture; export it as RGB");
}

}  // namespace

TiffReader::TiffReader(const fs::path& path, uint64_t offset)
    : path_(path), tiff_(open_tiff(path, "rm", warnings_.get())) {
  if (!tiff_ || (offset != 0 && TIFFSetSubDirectory(tiff_.get(), offset) == 0)) refuse_truncated();
  const auto width = tag_of<uint32_t>(tiff_, TIFFTAG_IMAGEWIDTH);
  const auto height = tag_of<uint32_t>(tiff_, TIFFTAG_IMAGELENGTH);
  if (std::max(width, height) > 1'000'000) refuse("is past the limit of 1,000,000 pixels a side");
  size_ = {static_cast<int>(width), static_cast<int>(height)};
  const Size piece =
      is_tiled() ? checked_size(tag_of<uint32_t>(tiff_, TIFFTAG_TILEWIDTH), tag_of<uint32_t>(tiff_, TIFFTAG_TILELENGTH))
                 : checked_size(width, std::min(height, tag_of<uint32_t>(tiff_, TIFFTAG_ROWSPERSTRIP)));
  // A tile may overhang a small image, but one that dwarfs it is damage, and would take gigabytes to decode.
  if (int64_t{piece.width} * piece.height > std::max<int64_t>(int64_t{4} * width * height, int64_t{4096} * 4096))
    refuse_truncated();
  piece_ = {piece.width, piece.height};
  choose_decoding();
  if (offset == 0) refuse_stack_of_planes();
}

bool TiffReader::is_tiled() const { return TIFFIsTiled(tiff_.get()) != 0; }

std::string TiffReader::description() const {
  const auto* text = tag_of<const char*>(tiff_, TIFFTAG_IMAGEDESCRIPTION);
  return text == nullptr ? "" : text;
}

void TiffReader::choose_decoding() {
  const auto compression = tag_of<uint16_t>(tiff_, TIFFTAG_COMPRESSION);
  refuse_unknown_compression(compression);
  bits_ = tag_of<uint16_t>(tiff_, TIFFTAG_BITSPERSAMPLE);
  samples_ = tag_of<uint16_t>(tiff_, TIFFTAG_SAMPLESPERPIXEL);
  has_planes_ = tag_of<uint16_t>(tiff_, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE && samples_ > 1;
  if (TIFFGetField(tiff_.get(), TIFFTAG_PHOTOMETRIC, &photometric_) == 0)
    refuse("the TIFF does not say what its samples mean; export it as RGB");
  const auto format = tag_of<uint16_t>(tiff_, TIFFTAG_SAMPLEFORMAT);
  if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
    refuse("the samples are signed or floating-point; save the image with 8 or 16 unsigned bits");
  // A camera of 12 or 14 bits stores its values in 16, and says here where they end.
  if (uint16_t highest = 0; TIFFGetField(tiff_.get(), TIFFTAG_MAXSAMPLEVALUE, &highest) != 0 && highest > 0)
    white_ = static_cast<uint16_t>(std::bit_ceil(highest + 1U) - 1);
  uint16_t extra_count = 0;
  const uint16_t* extra_kinds = nullptr;
  TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_EXTRASAMPLES, &extra_count, &extra_kinds);
  if (extra_count > 0 && *extra_kinds != EXTRASAMPLE_UNSPECIFIED) alpha_ = *extra_kinds;
  // OpenCV writes RGBA without saying what the fourth sample is.
  if (warnings_->undeclared_samples && photometric_ == PHOTOMETRIC_RGB && samples_ == 4)
    alpha_ = EXTRASAMPLE_UNASSALPHA;
  if (is_grey(photometric_) && samples_ > (alpha_ ? 2 : 1)) refuse_channels();
  if (samples_ > 8) refuse_channels();

  const bool jpeg_gives_rgb =
      photometric_ == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG && !has_planes_ && samples_ == 3;
  if (jpeg_gives_rgb) TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  if ((bits_ == 8 || bits_ == 16) && (jpeg_gives_rgb || photometric_ == PHOTOMETRIC_RGB || is_grey(photometric_))) {
    colours_ = is_grey(photometric_) ? 1 : 3;
    if (samples_ < colours_ + (alpha_ ? 1 : 0)) refuse_truncated();
  } else if (std::array<char, 1024> why{};
             bits_ > 8 || extra_count > 0 || TIFFRGBAImageOK(tiff_.get(), why.data()) == 0) {
    refuse(
        "the TIFF has {} samples of {} bits in colour model {}, which pathvg cannot decode; save it as RGB with 8 or "
        "16 bits",
        samples_, bits_, photometric_);
  }
  // When libtiff 4.7.1 converts colours, as it always does for OpenSlide, it takes an uncompressed tile for damaged
  // unless the tile just fills the read buffer. Its own buffer is rounded up to a multiple of 1024 bytes.
  const bool has_odd_tiles = compression == COMPRESSION_NONE && is_tiled() && TIFFTileSize(tiff_.get()) % 1024 != 0;
  if (has_odd_tiles && colours_ == 0) {
    raw_tile_.resize(TIFFTileSize(tiff_.get()));
    TIFFReadBufferSetup(tiff_.get(), raw_tile_.data(), std::ssize(raw_tile_));
  }
  is_ordinary_ = !has_odd_tiles && colours_ == 3 && samples_ == 3 && bits_ == 8 && !has_planes_ &&
                 tag_of<uint16_t>(tiff_, TIFFTAG_ORIENTATION) == ORIENTATION_TOPLEFT;
}

/// Bio-Formats and ImageJ write each channel as a grey page, and nothing says that three of them are red, green and
/// blue.
void TiffReader::refuse_stack_of_planes() const {
  if (!is_grey(photometric_) && photometric_ != PHOTOMETRIC_PALETTE) return;
  const TiffFile next = open_tiff(path_, "rm");
  if (next && TIFFReadDirectory(next.get()) != 0 &&
      std::cmp_equal(tag_of<uint32_t>(next, TIFFTAG_IMAGEWIDTH), size_.width) &&
      std::cmp_equal(tag_of<uint32_t>(next, TIFFTAG_IMAGELENGTH), size_.height))
    refuse_channels();
}

bool TiffReader::has_child_pages() const {
  uint16_t count = 0;
  const uint64_t* children = nullptr;
  return TIFFGetField(tiff_.get(), TIFFTAG_SUBIFD, &count, &children) != 0;
}

std::vector<uint64_t> TiffReader::reduced_pages() const {
  constexpr size_t most_pages = 32;
  uint16_t count = 0;
  const uint64_t* children = nullptr;
  if (TIFFGetField(tiff_.get(), TIFFTAG_SUBIFD, &count, &children) != 0)
    return {children, children + std::min<size_t>(count, most_pages)};
  std::vector<uint64_t> offsets;
  for (const TiffFile page = open_tiff(path_, "rm");
       page && offsets.size() < most_pages && TIFFReadDirectory(page.get()) != 0;) {
    if (TIFFIsTiled(page.get()) != 0 && (tag_of<uint32_t>(page, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0)
      offsets.push_back(TIFFCurrentDirOffset(page.get()));
  }
  return offsets;
}

void TiffReader::refuse_if_cut_short() const {
  const uintmax_t file_size = fs::file_size(path_);
  const uint32_t pieces = is_tiled() ? TIFFNumberOfTiles(tiff_.get()) : TIFFNumberOfStrips(tiff_.get());
  for (uint32_t piece = 0; piece < pieces; ++piece) {
    const uint64_t offset = TIFFGetStrileOffset(tiff_.get(), piece);
    const uint64_t length = TIFFGetStrileByteCount(tiff_.get(), piece);
    // A scanner leaves out the tiles that it did not scan, but no strip is ever left out.
    if (offset > file_size || length > file_size - offset || (length == 0 && !is_tiled())) refuse_truncated();
  }
}

Image TiffReader::read(const cv::Rect& window) {
  Image image(window.size(), cv::Vec3b::all(255));
  const cv::Rect inside = window & cv::Rect(0, 0, size_.width, size_.height);
  for (int y = inside.y / piece_.height * piece_.height; y < inside.br().y; y += piece_.height) {
    for (int x = inside.x / piece_.width * piece_.width; x < inside.br().x; x += piece_.width) {
      const cv::Point corner(x, y);
      if (is_tiled() && TIFFGetStrileByteCount(tiff_.get(), TIFFComputeTile(tiff_.get(), x, y, 0, 0)) == 0) continue;
      const cv::Rect part = cv::Rect(corner, piece_) & inside;
      read_piece(corner)(part - corner).copyTo(image(part - window.tl()));
    }
  }
  return image;
}

Image TiffReader::read_piece(cv::Point corner) {
  warnings_->corrupt_jpeg = false;
  const cv::Size present(std::min(piece_.width, size_.width - corner.x),
                         std::min(piece_.height, size_.height - corner.y));
  if (colours_ == 0) return read_through_rgba(corner, present);
  const cv::Size size = is_tiled() ? piece_ : present;
  std::vector<cv::Mat> planes;
  if (has_planes_) {
    for (int plane = 0; plane < colours_ + (alpha_ ? 1 : 0); ++plane)
      planes.push_back(read_samples(corner, size, plane));
  } else {
    cv::Mat samples = read_samples(corner, size, 0);
    if (samples_ == 3) return samples;
    cv::split(samples, planes);
  }
  if (photometric_ == PHOTOMETRIC_MINISWHITE) planes[0] = 255 - planes[0];
  if (colours_ == 1) planes.insert(planes.begin(), 2, cv::Mat(planes[0]));
  planes.resize(alpha_ ? 4 : 3);
  cv::Mat joined;
  cv::merge(planes, joined);
  return alpha_ ? over_white(joined, alpha_ == EXTRASAMPLE_ASSOCALPHA ? Alpha::premultiplied : Alpha::straight)
                : Image(joined);
}

cv::Mat TiffReader::read_samples(cv::Point corner, cv::Size size, uint16_t plane) {
  cv::Mat samples(size, CV_MAKETYPE(bits_ == 8 ? CV_8U : CV_16U, has_planes_ ? 1 : samples_));
  const auto wanted = static_cast<tmsize_t>(samples.total() * samples.elemSize());
  TIFF* tiff = tiff_.get();
  const tmsize_t got =
      is_tiled() ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, corner.x, corner.y, 0, plane), samples.data, wanted)
                 : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, corner.y, plane), samples.data, wanted);
  if (got != wanted || warnings_->corrupt_jpeg) refuse_truncated();
  if (bits_ == 16) samples.convertTo(samples, CV_8U, 255.0 / white_);
  return samples;
}

/// For palettes, inks, YCbCr and fewer than 8 bits.
Image TiffReader::read_through_rgba(cv::Point corner, cv::Size size) {
  cv::Mat4b pixels(size);
  TIFFRGBAImage reader{};
  std::array<char, 1024> why{};
  if (TIFFRGBAImageBegin(&reader, tiff_.get(), /*stop on error=*/1, why.data()) == 0)
    refuse("the TIFF cannot be decoded ({}); save it as RGB", why.data());
  reader.req_orientation = reader.orientation;
  reader.col_offset = corner.x;
  reader.row_offset = corner.y;
  const int is_read = TIFFRGBAImageGet(&reader, pixels.ptr<uint32_t>(), size.width, size.height);
  TIFFRGBAImageEnd(&reader);
  if (is_read == 0 || warnings_->corrupt_jpeg) refuse_truncated();
  return over_white(pixels, Alpha::premultiplied);
}

}  // namespace pathvg::image
// NOLINTEND(cppcoreguidelines-pro-type-vararg)
