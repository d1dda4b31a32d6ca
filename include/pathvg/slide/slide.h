#pragma once

#include <memory>
#include <string>

#include "pathvg/image/image.h"

namespace pathvg {

/// Whole pixels of a slide's level 0.
using Window = cv::Rect;

Box box_of(const Window& window);

/// A file that OpenSlide opens, or a plain image. Several threads may read at once.
class Slide {
 public:
  explicit Slide(fs::path path);
  Slide(const Slide&) = delete;
  Slide& operator=(const Slide&) = delete;
  ~Slide();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] Size size() const { return size_; }
  /// The scanned part. QuPath's coordinates start at its corner.
  [[nodiscard]] const Window& bounds() const { return bounds_; }
  /// One of OpenSlide's; empty if the slide lacks it.
  [[nodiscard]] std::string property(const std::string& name) const;
  /// Changes when the file does.
  [[nodiscard]] std::string fingerprint() const;

  enum class Levels : uint8_t { any, finest };
  /// The window, resized to `size`; what was not scanned is white. Refuses damaged pixels, and can go on after that.
  [[nodiscard]] Image read(const Window& window, Size size, Levels levels = Levels::any) const;

 private:
  class Pyramid;

  fs::path path_;
  Size size_;
  Window bounds_;
  std::unique_ptr<Pyramid> pyramid_;
  Image plain_;  // If there is no pyramid.
};

/// The slide itself, or those in a folder. Refuses a folder without any.
std::vector<fs::path> list_slides(const fs::path& path);

/// For each slide its stem, or its whole name where two share a stem.
std::vector<std::string> slide_names(const std::vector<fs::path>& slides);

}  // namespace pathvg
