#include "data/synth/pyramid_writer.h"

#include <opencv2/core.hpp>

#include <map>

#include "base/core/fail.h"
#include "base/image/tiff_file.h"

namespace pathvg::synth {
namespace {

constexpr int tiff_tile = 256;
const cv::Vec3b glass_colour(243, 243, 243);

std::string tile_jpeg(const image::Image& pixels) {
  image::Image square(tiff_tile, tiff_tile, glass_colour);
  pixels.copyTo(square(cv::Rect({0, 0}, pixels.size())));
  return image::encode_image_file(square, ".jpg", 90);
}

class LevelWriter {
 public:
  LevelWriter(const fs::path& file, fs::path name) : tiff_(image::open_tiff(file, "w8")), name_(std::move(name)) {
    check(tiff_ != nullptr);
  }

  /// Writes one level of the pyramid. `fill` must write the level's tiles, by calling put().
  void add_level(Size size, double mpp, const std::function<void()>& fill) {
    const std::initializer_list<std::pair<int, int>> tags{
        {TIFFTAG_SUBFILETYPE, levels_++ > 0 ? FILETYPE_REDUCEDIMAGE : 0},
        {TIFFTAG_IMAGEWIDTH, size.width},
        {TIFFTAG_IMAGELENGTH, size.height},
        {TIFFTAG_TILEWIDTH, tiff_tile},
        {TIFFTAG_TILELENGTH, tiff_tile},
        {TIFFTAG_BITSPERSAMPLE, 8},
        {TIFFTAG_SAMPLESPERPIXEL, 3},
        {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, COMPRESSION_JPEG},
        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR},
        {TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER}};
    for (const auto& [tag, value] : tags) check(TIFFSetField(tiff_.get(), tag, value) != 0);
    for (const int tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION})
      check(TIFFSetField(tiff_.get(), tag, 10'000 / mpp) != 0);
    fill();
    check(TIFFWriteDirectory(tiff_.get()) != 0);
  }

  void put(cv::Point corner, std::string jpeg) {
    const uint32_t tile = TIFFComputeTile(tiff_.get(), corner.x, corner.y, 0, 0);
    check(TIFFWriteRawTile(tiff_.get(), tile, jpeg.data(), std::ssize(jpeg)) >= 0);
  }

  /// Writes `pixels` as the tiles that cover `area`. An empty image fills the area with glass.
  void put(const cv::Rect& area, const image::Image& pixels) {
    for (int y = 0; y < area.height; y += tiff_tile) {
      for (int x = 0; x < area.width; x += tiff_tile) {
        const cv::Rect part = cv::Rect(x, y, tiff_tile, tiff_tile) & cv::Rect({0, 0}, area.size());
        put(area.tl() + part.tl(), pixels.empty() ? glass : tile_jpeg(pixels(part)));
      }
    }
  }

  const std::string glass = tile_jpeg(image::Image(1, 1, glass_colour));

 private:
  void check(bool went_well) const {
    if (!went_well) fail("{}: cannot write: {}", name_.string(), std::system_category().message(errno));
  }

  image::TiffFile tiff_;
  fs::path name_;
  int levels_ = 0;
};

void write_levels(LevelWriter writer, Size patches, double mpp, const std::function<image::Image(int, int)>& patch_at) {
  const auto size_at = [&](int factor) {
    return Size{patches.width * patch_side / factor, patches.height * patch_side / factor};
  };
  constexpr int small = patch_side / 16;
  std::vector<std::pair<cv::Point, std::string>> quarters;
  image::Image sixteenth(size_at(16).height, size_at(16).width, glass_colour);
  writer.add_level(size_at(1), mpp, [&] {
    for (int index = 0; index < patches.width * patches.height; ++index) {
      const cv::Point place(index % patches.width, index / patches.width);
      const image::Image patch = patch_at(place.x, place.y);
      writer.put({place * patch_side, cv::Size(patch_side, patch_side)}, patch);
      quarters.emplace_back(place * tiff_tile, patch.empty()
                                                   ? writer.glass
                                                   : tile_jpeg(image::resize_image(patch, {tiff_tile, tiff_tile})));
      if (!patch.empty())
        image::resize_image(patch, {small, small}).copyTo(sixteenth({place * small, cv::Size(small, small)}));
    }
  });
  writer.add_level(size_at(4), 4 * mpp, [&] {
    for (const auto& [corner, jpeg] : quarters) writer.put(corner, jpeg);
  });
  for (const int factor : {16, 64}) {
    const image::Image level = factor == 16 ? sixteenth : image::resize_image(sixteenth, size_at(factor));
    writer.add_level(size_at(factor), factor * mpp, [&] { writer.put(cv::Rect({0, 0}, level.size()), level); });
  }
}

}  // namespace

void write_pyramid(const fs::path& path, Size patches, double mpp,
                   const std::function<image::Image(int, int)>& patch_at) {
  AtomicFile file(path);
  write_levels(LevelWriter(file.temporary(), path), patches, mpp, patch_at);
  file.commit();
}

}  // namespace pathvg::synth
