#include "data/slide/slide.h"

#include <sys/stat.h>

#include <cmath>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/output/pictures.h"
#include "data/slide/pyramid.h"

namespace pathvg::slide {
namespace {

constexpr double most_pixels_at_once = 4096.0 * 4096;

image::Image fitted(const image::Image& image, Size size) {
  return image::size_of(image) == size ? image : image::resize_image(image, size);
}

/// The coarsest level that still has the detail asked for. It allows 1%, since scanners' levels are often slightly over
/// their nominal factor.
int level_for(const Pyramid& pyramid, double downsample) {
  const auto past = std::ranges::upper_bound(pyramid.downsamples, downsample * 1.01);
  return std::max(0, static_cast<int>(past - pyramid.downsamples.begin()) - 1);
}

/// A window with too many pixels is read in halves.
image::Image read_window(Pyramid& pyramid, const Window& window, Size wanted, int level) {
  const double factor = pyramid.downsamples[level];
  const cv::Size2d source(window.width / factor, window.height / factor);
  if (source.area() <= most_pixels_at_once || std::max(wanted.width, wanted.height) == 1)
    return fitted(pyramid.read_level(level, window.tl(),
                                     {std::max(1, cvRound(source.width)), std::max(1, cvRound(source.height))}),
                  wanted);
  image::Image image(wanted.height, wanted.width);
  const cv::Point cut = wanted.width > wanted.height ? cv::Point(wanted.width / 2, 0) : cv::Point(0, wanted.height / 2);
  const cv::Point end(wanted.width, wanted.height);
  const auto on_slide = [&](cv::Point at) {
    return window.tl() +
           cv::Point(cvRound(1.0 * at.x * window.width / end.x), cvRound(1.0 * at.y * window.height / end.y));
  };
  for (const cv::Rect& half :
       {cv::Rect({0, 0}, cut.x > 0 ? cv::Point(cut.x, end.y) : cv::Point(end.x, cut.y)), cv::Rect(cut, end)})
    read_window(pyramid, {on_slide(half.tl()), on_slide(half.br())}, {half.width, half.height}, level)
        .copyTo(image(half));
  return image;
}

/// A MIRAX slide keeps its pixels in a folder of its own name.
std::vector<fs::path> files_of_slide(const fs::path& path) {
  const fs::path folder = fs::path(path).replace_extension();
  std::vector<fs::path> files;
  if (ascii_lower(path.extension().string()) == ".mrxs") files = files_under(folder, {".dat", ".ini"});
  files.insert(files.begin(), path);
  return files;
}

/// A copy can be given any time of modification. The time of its last change then differs, and cannot be set.
std::string times_of(const fs::path& file) {
  struct stat status{};
  ::stat(file.c_str(), &status);
  const auto [seconds, nanoseconds] = status.st_ctim;
  const bool is_as_written = seconds == status.st_mtim.tv_sec && nanoseconds == status.st_mtim.tv_nsec;
  return std::to_string(fs::last_write_time(file).time_since_epoch().count()) +
         (is_as_written ? "" : fmt::format("/{}.{}", seconds, nanoseconds));
}

/// A scanner's file often starts with a small preview, which must never be taken for the slide.
[[noreturn]] void refuse_scanner_file(const fs::path& path) {
  const std::string extension = ascii_lower(path.extension().string());
  const char* cause = "it may be damaged, or not wholly copied";
  if (extension == ".mrxs") cause = "it needs the folder of the same name beside it, with Slidedat.ini";
  if (extension == ".czi") cause = "CZI needs OpenSlide 4.0.1 or later; or export it as OME-TIFF";
  if (extension == ".dcm") cause = "it is not a DICOM whole-slide image";
  if (extension == ".isyntax" || extension == ".vsi") cause = "export it as OME-TIFF";
  refuse("{}: OpenSlide does not open it; {}", path.string(), cause);
}

}  // namespace

bool has_scanner_extension(const fs::path& path) {
  static const std::vector<std::string> extensions =
      split(".svs .ndpi .mrxs .scn .bif .vms .vmu .svslide .czi .dcm .isyntax .vsi", ' ');
  return std::ranges::count(extensions, ascii_lower(path.extension().string())) > 0;
}

std::string stem_of(const fs::path& path) {
  const std::string stem = ascii_lower(path.stem().extension().string()) == ".ome" ? path.stem().stem() : path.stem();
  return stem.starts_with('.') ? "_" + stem : stem;
}

Box box_of(const Window& window) { return {1.0 * window.x, 1.0 * window.y, 1.0 * window.br().x, 1.0 * window.br().y}; }

Slide::Slide(fs::path path) : path_(std::move(path)) {
  // Opening the file first gives the system's own reason if it cannot be read.
  open_input(path_);
  if (const std::string vendor = openslide_vendor(path_); !vendor.empty()) {
    if (vendor == "generic-tiff") pyramid_ = open_unusual_tiff(path_);
    if (!pyramid_) pyramid_ = open_with_openslide(path_);
  } else if (has_scanner_extension(path_)) {
    refuse_scanner_file(path_);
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

Slide::Slide(const image::Image& pixels)
    : size_(image::size_of(pixels)), bounds_({0, 0}, pixels.size()), plain_(pixels) {}

Slide::~Slide() = default;

std::string Slide::property(const std::string& name) const {
  return pyramid_ && pyramid_->properties.contains(name) ? pyramid_->properties.at(name) : "";
}

std::string Slide::fingerprint() const {
  std::string times;
  for (const fs::path& file : files_of_slide(path_)) times += times_of(file);
  return sha256(fmt::format("{} {} {} {}", fs::file_size(path_), times, property("openslide.quickhash-1"),
                            sha256(read_start(path_, 1 << 20))));
}

std::string Slide::content_digest() const {
  std::string digests = property("openslide.quickhash-1");
  for (const fs::path& file : files_of_slide(path_)) digests += file_sha256(file);
  return sha256(digests);
}

std::string Slide::digest_of_start() const {
  return sha256(fmt::format("{} {} {}", fs::file_size(path_), property("openslide.quickhash-1"),
                            sha256(read_start(path_, 1 << 20))));
}

image::Image Slide::read(const Window& window, Size size, Levels levels) const {
  if (const Window inside = window & Window(0, 0, size_.width, size_.height);
      inside != window && inside.tl() == window.tl() && !inside.empty()) {
    const Size part{std::max(1, cvRound(1.0 * size.width * inside.width / window.width)),
                    std::max(1, cvRound(1.0 * size.height * inside.height / window.height))};
    image::Image padded(size.height, size.width, cv::Vec3b::all(255));
    read_inside(inside, part, levels).copyTo(padded(cv::Rect(0, 0, part.width, part.height)));
    return padded;
  }
  return read_inside(window, size, levels);
}

image::Image Slide::read_inside(const Window& window, Size size, Levels levels) const {
  if (!pyramid_) return fitted(plain_(window).clone(), size);
  const double downsample = std::min(1.0 * window.width / size.width, 1.0 * window.height / size.height);
  return read_window(*pyramid_, window, size, levels == Levels::finest ? 0 : level_for(*pyramid_, downsample));
}

image::Image Slide::read_within(const Box& box, int long_side) const {
  if (intersection(box, {0, 0, 1.0 * size_.width, 1.0 * size_.height}).area() == 0 || box.x1 < 0 || box.y1 < 0)
    refuse("{}: has nothing at {:.0f}, {:.0f}", path_.string(), box.x1, box.y1);
  const Window window(cvFloor(box.x1), cvFloor(box.y1), std::max(1, cvRound(box.width())),
                      std::max(1, cvRound(box.height())));
  const double scale = std::min(1.0, 1.0 * long_side / std::max(window.width, window.height));
  return read(window, {std::max(1, cvRound(window.width * scale)), std::max(1, cvRound(window.height * scale))});
}

Html window_picture(const Slide& slide, const Box& extent, int long_side, const Html& marks) try {
  return picture(slide.read_within(extent, long_side), long_side, extent, marks);
} catch (const InputError&) {
  return html("<p>This part of the slide cannot be read.</p>");
}

}  // namespace pathvg::slide
