#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "data/slide/slide.h"

namespace pathvg::slide {

/// A slide's pixels at several resolutions, called levels. Several threads may read at once.
class Pyramid {
 public:
  Pyramid() = default;
  Pyramid(const Pyramid&) = delete;
  Pyramid& operator=(const Pyramid&) = delete;
  virtual ~Pyramid() = default;

  /// Reads `extent` pixels of a level, from a corner that is given in level-0 pixels.
  virtual image::Image read_level(int level, cv::Point corner, cv::Size extent) = 0;

  Size size;
  std::vector<double> downsamples;  ///< One for each level, rising from 1.
  std::map<std::string, std::string> properties;
};

/// The name of the format, as OpenSlide gives it; empty if OpenSlide does not know the file.
std::string openslide_vendor(const fs::path& path);
std::unique_ptr<Pyramid> open_with_openslide(const fs::path& path);
/// Opens a tiled TIFF that OpenSlide would misread or read slowly, such as an OME-TIFF. Returns null for an ordinary
/// one, which OpenSlide reads, and refuses one that cannot be read as RGB.
std::unique_ptr<Pyramid> open_unusual_tiff(const fs::path& path);

/// Lends each thread its own handle on a file. A handle that has met an error may fail for good, so it is not lent
/// again.
template <class Handle>
class HandlePool {
 public:
  explicit HandlePool(std::function<Handle()> open) : open_(std::move(open)) {}

  template <class Use>
  auto with_handle(const Use& use) {
    Handle handle = borrow();
    auto result = use(handle);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(handle));
    return result;
  }

 private:
  Handle borrow() {
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      Handle handle = std::move(idle_.back());
      idle_.pop_back();
      return handle;
    }
    return open_();
  }

  std::function<Handle()> open_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace pathvg::slide
