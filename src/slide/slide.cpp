#include "pathvg/slide/slide.h"

#include <openslide.h>

#include <cmath>
#include <map>
#include <mutex>

#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"

namespace pathvg::slide {
namespace {

constexpr double most_pixels_at_once = 4096.0 * 4096;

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

image::Image fitted(const image::Image& image, Size size) {
  return image::size_of(image) == size ? image : image::resize_image(image, size);
}

}  // namespace

/// Reads a slide through a pool of OpenSlide handles. A handle that has met an error fails for good, so each read
/// borrows one, and one that failed is not given back.
class Slide::Pyramid {
 public:
  explicit Pyramid(fs::path path) : path_(std::move(path)) {
    SlideHandle handle = borrow();
    for (const char* const* name = openslide_get_property_names(handle.get()); *name != nullptr; ++name)
      properties[*name] = openslide_get_property_value(handle.get(), *name);
    for (int level = 0; level < openslide_get_level_count(handle.get()); ++level)
      downsamples_.push_back(openslide_get_level_downsample(handle.get(), level));
    int64_t width = 0;
    int64_t height = 0;
    openslide_get_level0_dimensions(handle.get(), &width, &height);
    if (std::max(width, height) > 1'000'000) refuse("{}: is past the limit of 1,000,000 pixels a side", path_.string());
    size = {static_cast<int>(width), static_cast<int>(height)};
    idle_.push_back(std::move(handle));
  }

  /// The coarsest level that still has the detail asked for. It allows 1%, since scanners' levels are often slightly
  /// over their nominal factor.
  [[nodiscard]] int level_for(double downsample) const {
    const auto past = std::ranges::upper_bound(downsamples_, downsample * 1.01);
    return std::max(0, static_cast<int>(past - downsamples_.begin()) - 1);
  }

  image::Image read(const Window& window, Size wanted, int level) {
    const double factor = downsamples_[level];
    const cv::Size2d source(window.width / factor, window.height / factor);
    if (source.area() > most_pixels_at_once && std::max(wanted.width, wanted.height) > 1)
      return read_in_halves(window, wanted, level);
    cv::Mat1i words(std::max(1, cvRound(source.height)), std::max(1, cvRound(source.width)));
    SlideHandle handle = borrow();
    openslide_read_region(handle.get(), words.ptr<uint32_t>(), window.x, window.y, level, words.cols, words.rows);
    refuse_if_broken(handle, path_);
    {
      const std::scoped_lock lock(mutex_);
      idle_.push_back(std::move(handle));
    }
    return fitted(argb_over_white(words), wanted);
  }

  std::map<std::string, std::string> properties;
  Size size;

 private:
  image::Image read_in_halves(const Window& window, Size wanted, int level) {
    image::Image image(wanted.height, wanted.width);
    const cv::Point cut =
        wanted.width > wanted.height ? cv::Point(wanted.width / 2, 0) : cv::Point(0, wanted.height / 2);
    const cv::Point end(wanted.width, wanted.height);
    const auto on_slide = [&](cv::Point at) {
      return window.tl() +
             cv::Point(cvRound(1.0 * at.x * window.width / end.x), cvRound(1.0 * at.y * window.height / end.y));
    };
    for (const cv::Rect& half :
         {cv::Rect({0, 0}, cut.x > 0 ? cv::Point(cut.x, end.y) : cv::Point(end.x, cut.y)), cv::Rect(cut, end)})
      read({on_slide(half.tl()), on_slide(half.br())}, {half.width, half.height}, level).copyTo(image(half));
    return image;
  }

  SlideHandle borrow() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      SlideHandle handle = std::move(idle_.back());
      idle_.pop_back();
      return handle;
    }
    SlideHandle handle(openslide_open(path_.c_str()), openslide_close);
    refuse_if_broken(handle, path_);
    return handle;
  }

  fs::path path_;
  std::vector<double> downsamples_;
  std::mutex mutex_;
  std::vector<SlideHandle> idle_;
};

Box box_of(const Window& window) { return {1.0 * window.x, 1.0 * window.y, 1.0 * window.br().x, 1.0 * window.br().y}; }

Slide::Slide(fs::path path) : path_(std::move(path)) {
  // Opening the file first gives the system's own reason if it cannot be read.
  open_input(path_);
  if (openslide_detect_vendor(path_.c_str()) != nullptr) {
    pyramid_ = std::make_unique<Pyramid>(path_);
  } else {
    try {
      plain_ = image::read_image(path_);
    } catch (const InputError& error) {
      refuse("{} (OpenSlide does not open it either; it takes whole scanner files and tiled TIFFs)", error.what());
    }
  }
  size_ = pyramid_ ? pyramid_->size : image::size_of(plain_);
  const auto bound = [&](const std::string& name, int otherwise) {
    return static_cast<int>(
        std::clamp(parse_number(property("openslide.bounds-" + name)).value_or(otherwise), -1e6, 1e6));
  };
  bounds_ = {bound("x", 0), bound("y", 0), bound("width", size_.width), bound("height", size_.height)};
  if (bounds_.empty()) refuse("{}: has no scanned area", path_.string());
}

Slide::~Slide() = default;

std::string Slide::property(const std::string& name) const {
  return pyramid_ && pyramid_->properties.contains(name) ? pyramid_->properties.at(name) : "";
}

std::string Slide::fingerprint() const {
  std::string start(1 << 20, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), open_input(path_).get()));
  return sha256(fmt::format("{} {} {} {}", fs::file_size(path_), fs::last_write_time(path_).time_since_epoch().count(),
                            property("openslide.quickhash-1"), sha256(start)));
}

image::Image Slide::read(const Window& window, Size size, Levels levels) const {
  if (!pyramid_) return fitted(plain_(window).clone(), size);
  const double downsample = std::min(1.0 * window.width / size.width, 1.0 * window.height / size.height);
  return pyramid_->read(window, size, levels == Levels::finest ? 0 : pyramid_->level_for(downsample));
}

}  // namespace pathvg::slide
