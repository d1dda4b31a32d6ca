#include "base/image/image.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/mapped_file.h"
#include "base/core/strings.h"
#include "base/image/decoders.h"
#include "base/image/tiff_reader.h"

namespace pathvg::image {
namespace {

bool starts_as_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8"); }
bool starts_as_tiff(std::string_view bytes) { return bytes.starts_with("II") || bytes.starts_with("MM"); }

Size size_in_header(const fs::path& path, std::string_view bytes) {
  if (starts_as_jpeg(bytes)) return jpeg_size(bytes);
  if (bytes.starts_with("\x89PNG")) return png_size(bytes);
  if (bytes.starts_with("BM")) return bmp_size(bytes);
  if (!starts_as_tiff(bytes)) refuse("not a JPEG, PNG, TIFF or BMP image");
  const TiffReader tiff(path);
  const Size size = checked_size(tiff.size().width, tiff.size().height);
  tiff.refuse_if_cut_short();
  return size;
}

}  // namespace

void refuse_truncated() { refuse("the image is truncated or damaged; copy or download it again"); }

void refuse_unused_bits(const cv::Mat& pixels) {
  double brightest = 0;
  cv::minMaxLoc(pixels.reshape(1), nullptr, &brightest);
  // 14 bits reach a quarter of the range. Glass and stained tissue are always brighter than that.
  if (brightest > 0 && brightest <= 64)
    refuse("is nearly black, since it uses only 14 or fewer of its 16 bits, and does not say how many; save it with 8");
}

Size checked_size(uint64_t width, uint64_t height) {
  constexpr uint64_t max_pixels = 200'000'000;
  if (width == 0 || height == 0) refuse_truncated();
  if (width * height > max_pixels)
    refuse("{}x{} is past the limit of 200 megapixels; for a slide, use pathvg search", width, height);
  return {static_cast<int>(width), static_cast<int>(height)};
}

Image over_white(const cv::Mat4b& pixels, Alpha kind) {
  Image image(pixels.size());
  auto out = image.begin();
  for (const cv::Vec4b& pixel : pixels) {
    const double alpha = pixel[3] / 255.0;
    const cv::Vec3d colour(pixel[0], pixel[1], pixel[2]);
    *out++ = colour * (kind == Alpha::premultiplied ? 1 : alpha) + cv::Vec3d::all(255 * (1 - alpha));
  }
  return image;
}

Size probe_image(const fs::path& path) {
  const MappedFile file(path);
  return within(path.string(), [&] { return size_in_header(path, file.bytes()); });
}

Image read_image(const fs::path& path) { return read_reduced_image(path, INFINITY).image; }

ReducedImage read_reduced_image(const fs::path& path, double least_side) {
  return read_reduced_image(path, [&](Size /*size*/) { return least_side; });
}

ReducedImage read_reduced_image(const fs::path& path, const std::function<double(Size)>& least_side) {
  const MappedFile file(path);
  return within(path.string(), [&]() -> ReducedImage {
    if (starts_as_jpeg(file.bytes())) return decode_jpeg(file.bytes(), least_side);
    const Size size = size_in_header(path, file.bytes());
    if (!starts_as_tiff(file.bytes())) return {decode_png_or_bmp(file.bytes())};
    TiffReader tiff(path);
    const Image pixels = tiff.read({0, 0, size.width, size.height});
    if (tiff.has_16_bits()) refuse_unused_bits(pixels);
    return {pixels};
  });
}

bool has_image_extension(const fs::path& path) {
  return std::ranges::count(image_extensions, ascii_lower(path.extension().string())) > 0;
}

void warn_of_skipped(const fs::path& folder, const std::vector<fs::path>& files) {
  static const std::vector<std::string> documents = split(
      ".txt .md .csv .tsv .xlsx .xls .json .jsonl .geojson .xml .yaml .html .pdf .docx .log .ini .db .py .h5 .qpdata "
      ".qpproj .safetensors",
      ' ');
  std::vector<std::string> names;
  for (const fs::path& file : files) {
    if (std::ranges::count(documents, ascii_lower(file.extension().string())) == 0)
      names.push_back(file.lexically_relative(folder));
  }
  std::ranges::sort(names);
  if (!names.empty())
    log_warning("{}: skipped {} files of kinds that this command does not read:{}", folder.string(), names.size(),
                list_some(names));
}

std::vector<fs::path> images_in(const fs::path& folder) {
  std::vector<fs::path> images = files_in(folder, image_extensions);
  std::vector<fs::path> others;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory() && !has_image_extension(entry) && !entry.path().filename().string().starts_with('.'))
      others.push_back(entry);
  }
  warn_of_skipped(folder, others);
  return images;
}

std::string encode_image_file(const Image& image, const std::string& extension, int quality) {
  cv::Mat bgr;
  cv::cvtColor(image, bgr, cv::COLOR_RGB2BGR);
  std::vector<uint8_t> bytes;
  if (!cv::imencode(extension, bgr, bytes, {cv::IMWRITE_JPEG_QUALITY, quality}))
    fail("an image cannot be encoded as {}", extension);
  return {bytes.begin(), bytes.end()};
}

void write_image(const fs::path& path, const Image& image) {
  write_file(path, encode_image_file(image, path.extension().string()));
}

}  // namespace pathvg::image
