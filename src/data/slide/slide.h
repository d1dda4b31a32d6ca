#pragma once

#include <memory>
#include <string>

#include "base/image/image.h"
#include "base/output/html.h"

namespace pathvg::slide {

/// A rectangle in whole pixels of a slide's level 0, its full resolution.
using Window = cv::Rect;

Box box_of(const Window& window);

bool has_scanner_extension(const fs::path& path);
/// A slide's file name without its extension, of which .ome.tif is one. It never starts with a dot, so a folder of that
/// name is neither hidden nor the one above.
std::string stem_of(const fs::path& path);

class Pyramid;

/// A file that OpenSlide opens, an OME-TIFF, or a plain image. Several threads may read at once.
class Slide {
 public:
  explicit Slide(fs::path path);
  /// An image in memory, whose pixels are not copied. It has no file to take a digest of.
  explicit Slide(const image::Image& pixels);
  Slide(const Slide&) = delete;
  Slide& operator=(const Slide&) = delete;
  ~Slide();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] Size size() const { return size_; }
  /// The scanned part of the slide. QuPath's coordinates start at its top left corner.
  [[nodiscard]] const Window& bounds() const { return bounds_; }
  /// The value of an OpenSlide property, or an empty string if the slide lacks it.
  [[nodiscard]] std::string property(const std::string& name) const;
  /// A quick digest that changes when the file does, and also when it is copied. It is made from the file's size, its
  /// times and its start.
  [[nodiscard]] std::string fingerprint() const;
  /// A digest of all its bytes, which is also that of a copy. It reads the whole file.
  [[nodiscard]] std::string content_digest() const;
  /// A digest of its size and its start, by which the first feature files know their slides.
  [[nodiscard]] std::string digest_of_start() const;

  enum class Levels : uint8_t { any, finest };
  /// Reads a window and resizes it to `size`; what was not scanned, or lies past the right or lower edge, is white.
  /// Refuses a window with damaged pixels, after which other windows can still be read.
  [[nodiscard]] image::Image read(const Window& window, Size size, Levels levels = Levels::any) const;
  /// Reads a box, in its own shape, at full resolution or else scaled down to `long_side` pixels.
  [[nodiscard]] image::Image read_within(const Box& box, int long_side) const;

 private:
  [[nodiscard]] image::Image read_inside(const Window& window, Size size, Levels levels) const;

  fs::path path_;
  Size size_;
  Window bounds_;
  std::unique_ptr<Pyramid> pyramid_;
  image::Image plain_;  // The whole image, if there is no pyramid.
};

/// A part of a slide for a page, with marks in level-0 pixels. If it cannot be read, a sentence says so.
Html window_picture(const Slide& slide, const Box& extent, int long_side, const Html& marks);

}  // namespace pathvg::slide
