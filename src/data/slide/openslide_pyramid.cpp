#include <openslide.h>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/image/tiff_reader.h"
#include "data/slide/pyramid.h"

namespace pathvg::slide {
namespace {

using SlideHandle = std::unique_ptr<openslide_t, void (*)(openslide_t*)>;

void refuse_if_broken(const SlideHandle& handle, const fs::path& path) {
  if (!handle) refuse("{}: OpenSlide cannot open it", path.string());
  if (const char* error = openslide_get_error(handle.get())) refuse("{}: is damaged: {}", path.string(), error);
}

/// Composites OpenSlide's pixels over white. They are premultiplied ARGB words, so adding 255 - alpha to each channel
/// is enough.
image::Image argb_over_white(const cv::Mat1i& words) {
  image::Image image(words.size());
  std::transform(words[0], words[0] + words.total(), image[0], [](uint32_t word) {
    const uint32_t white = 255 - (word >> 24);
    return cv::Vec3b((word >> 16 & 255) + white, (word >> 8 & 255) + white, (word & 255) + white);
  });
  return image;
}

SlideHandle open_handle(const fs::path& path) {
  SlideHandle handle(openslide_open(path.c_str()), openslide_close);
  refuse_if_broken(handle, path);
  return handle;
}

/// Whether level 0 is the file's first page, and a plain grid of RGB tiles that libtiff decodes as OpenSlide does.
bool has_plain_first_page(const fs::path& path, const std::string& vendor, Size size) try {
  if (vendor != "aperio" && vendor != "generic-tiff") return false;
  const image::TiffReader first(path);
  return first.is_ordinary() && first.is_tiled() && first.size() == size;
} catch (const InputError&) {
  return false;  // JPEG 2000, for one.
}

class OpenSlidePyramid final : public Pyramid {
 public:
  explicit OpenSlidePyramid(const fs::path& path) : path_(path), handles_([path] { return open_handle(path); }) {
    size = handles_.with_handle([&](const SlideHandle& handle) {
      for (const char* const* name = openslide_get_property_names(handle.get()); *name != nullptr; ++name)
        properties[*name] = openslide_get_property_value(handle.get(), *name);
      for (int level = 0; level < openslide_get_level_count(handle.get()); ++level)
        downsamples.push_back(openslide_get_level_downsample(handle.get(), level));
      int64_t width = 0;
      int64_t height = 0;
      openslide_get_level0_dimensions(handle.get(), &width, &height);
      if (std::max(width, height) > 1'000'000)
        refuse("{}: is past the limit of 1,000,000 pixels a side", path_.string());
      return Size{static_cast<int>(width), static_cast<int>(height)};
    });
    if (has_plain_first_page(path, properties["openslide.vendor"], size))
      first_page_.emplace([path] { return image::TiffReader(path); });
  }

  image::Image read_level(int level, cv::Point corner, cv::Size extent) override {
    // OpenSlide composites every tile in floating point, which takes longer than decoding it.
    if (level == 0 && first_page_) {
      try {
        return first_page_->with_handle([&](image::TiffReader& page) { return page.read({corner, extent}); });
      } catch (const InputError& error) {
        log_debug("{}: OpenSlide is to judge a tile that libtiff refused: {}", path_.string(), error.what());
      }
    }
    return argb_over_white(handles_.with_handle([&](const SlideHandle& handle) {
      cv::Mat1i words(extent);
      openslide_read_region(handle.get(), words.ptr<uint32_t>(), corner.x, corner.y, level, words.cols, words.rows);
      refuse_if_broken(handle, path_);
      return words;
    }));
  }

 private:
  fs::path path_;
  HandlePool<SlideHandle> handles_;
  std::optional<HandlePool<image::TiffReader>> first_page_;
};

}  // namespace

std::string openslide_vendor(const fs::path& path) {
  const char* vendor = openslide_detect_vendor(path.c_str());
  return vendor == nullptr ? "" : vendor;
}

std::unique_ptr<Pyramid> open_with_openslide(const fs::path& path) { return std::make_unique<OpenSlidePyramid>(path); }

}  // namespace pathvg::slide
