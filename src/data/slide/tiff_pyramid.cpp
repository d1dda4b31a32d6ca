#include <cmath>
#include <deque>

#include "base/core/fail.h"
#include "base/image/tiff_reader.h"
#include "data/slide/pyramid.h"

namespace pathvg::slide {
namespace {

class TiffPyramid final : public Pyramid {
 public:
  TiffPyramid(fs::path path, const image::TiffReader& first) : path_(std::move(path)) {
    size = first.size();
    add_level(0, 1);
    for (const uint64_t offset : first.reduced_pages()) {
      const Size level = image::TiffReader(path_, offset).size();
      double factor = 1.0 * size.width / level.width;
      // A writer rounds each level's size, so a whole factor that fits is the true one.
      if (std::abs(size.width / std::max(1.0, std::round(factor)) - level.width) <= 1)
        factor = std::max(1.0, std::round(factor));
      // A page of another shape is a label or a photograph of the glass.
      if (factor > downsamples.back() && std::abs(size.height / factor - level.height) <= 2) add_level(offset, factor);
    }
  }

  image::Image read_level(int level, cv::Point corner, cv::Size extent) override {
    const cv::Rect window(cv::Point(cv::Point2d(corner) / downsamples[level]), extent);
    return within(path_.string(), [&] {
      return levels_[level].with_handle([&](image::TiffReader& reader) { return reader.read(window); });
    });
  }

 private:
  void add_level(uint64_t offset, double downsample) {
    levels_.emplace_back([this, offset] { return image::TiffReader(path_, offset); });
    downsamples.push_back(downsample);
  }

  fs::path path_;
  std::deque<HandlePool<image::TiffReader>> levels_;
};

}  // namespace

std::unique_ptr<Pyramid> open_unusual_tiff(const fs::path& path) {
  return within(path.string(), [&]() -> std::unique_ptr<Pyramid> {
    const image::TiffReader first(path);
    if (first.is_ordinary() && !first.has_child_pages() && first.description().find("<OME") == std::string::npos)
      return nullptr;
    first.refuse_if_cut_short();
    return std::make_unique<TiffPyramid>(path, first);
  });
}

}  // namespace pathvg::slide
