#pragma once

#include <opencv2/core/mat.hpp>

#include <functional>

#include "pathvg/core/box.h"
#include "pathvg/core/files.h"

namespace pathvg {

/// 8-bit RGB.
using Image = cv::Mat3b;

inline Size size_of(const Image& image) { return {image.cols, image.rows}; }

/// The size, without decoding. Refuses what is no JPEG, PNG or TIFF, is cut short, or is past 200 megapixels.
Size probe_image(const fs::path& path);

inline const std::vector<std::string> image_extensions{".jpg", ".jpeg", ".png", ".tif", ".tiff"};

/// Grey becomes RGB, 16 bits become 8, what is transparent becomes white, and EXIF rotation is ignored.
Image read_image(const fs::path& path);

struct ReducedImage {
  Image image;
  int reduction = 1;  ///< The file's pixels to one of these.
};

/// Decodes a JPEG at a half, a quarter or an eighth, which is far quicker, if its short side keeps `least_side` pixels.
ReducedImage read_reduced_image(const fs::path& path, double least_side);
/// The same, where the image's size decides how many pixels are enough.
ReducedImage read_reduced_image(const fs::path& path, const std::function<double(Size)>& least_side);

/// `extension`, such as ".jpg", names the format. `quality` is JPEG's.
std::string encode_image_file(const Image& image, const std::string& extension, int quality = 95);

/// Atomic. The extension names the format.
void write_image(const fs::path& path, const Image& image);

/// Antialiased bilinear filtering on 8-bit values, which released weights depend on.
Image resize_image(const Image& image, Size size);

}  // namespace pathvg
