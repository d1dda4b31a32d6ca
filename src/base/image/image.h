#pragma once

#include <opencv2/core/mat.hpp>

#include <functional>

#include "base/core/files.h"
#include "pathvg/core/box.h"
#include "pathvg/core/image_view.h"

namespace pathvg::image {

/// An image with three 8-bit channels, in RGB order rather than OpenCV's usual BGR.
using Image = cv::Mat3b;

inline Size size_of(const Image& image) { return {image.cols, image.rows}; }

/// Reads an image's size without decoding it. Refuses a file that is not a JPEG, PNG, TIFF or BMP, is cut short, or is
/// past 200 megapixels.
Size probe_image(const fs::path& path);

inline const std::vector<std::string> image_extensions{".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp"};
bool has_image_extension(const fs::path& path);
/// Lists the images directly in a folder, in sorted order, and warns of its other files.
std::vector<fs::path> images_in(const fs::path& folder);
/// Names those of a folder's unread files that may be pictures, which leaves out tables, notes and annotations.
void warn_of_skipped(const fs::path& folder, const std::vector<fs::path>& files);

/// Decodes an image file. Grey becomes RGB, 16 bits become 8, what is transparent becomes white, and orientation tags
/// are ignored. A file whose true colours cannot be had is refused.
Image read_image(const fs::path& path);

/// The view's pixels, under the same rules and limit as a file's. Packed RGB is not copied, so the result must not be
/// written to, or outlive the view's memory.
Image image_of(const ImageView& view);

struct ReducedImage {
  Image image;
  int reduction = 1;  ///< How many times wider and higher the file is than `image`.
};

/// Decodes a JPEG at a half, a quarter or an eighth of its size, which is far quicker, as long as its short side keeps
/// `least_side` pixels. Other formats are decoded at full size.
ReducedImage read_reduced_image(const fs::path& path, double least_side);
/// Reads a reduced image, with `least_side` computed from the image's full size.
ReducedImage read_reduced_image(const fs::path& path, const std::function<double(Size)>& least_side);

/// Encodes an image in the format that `extension`, such as ".jpg", names. `quality` applies only to JPEG.
std::string encode_image_file(const Image& image, const std::string& extension, int quality = 95);

/// Writes an image atomically, in the format that the path's extension names.
void write_image(const fs::path& path, const Image& image);

/// Resizes with Pillow's antialiased bilinear filter on 8-bit values, which the released weights were trained on.
Image resize_image(const Image& image, Size size);

}  // namespace pathvg::image
