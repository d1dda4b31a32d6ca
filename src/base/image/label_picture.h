#pragma once

#include "base/image/image.h"

namespace pathvg::image {

/// A picture whose pixels are numbers of objects or of classes.
struct LabelPicture {
  cv::Mat1i numbers;
  bool is_coloured = false;  ///< Whether it was painted in colours. A pixel's number is then 0xRRGGBB.
};

/// Reads a PNG, TIFF or BMP of any depth; a PNG with a palette gives its indices. Refuses one that is not of the size
/// of its image.
LabelPicture read_label_picture(const fs::path& path, Size of_image);

}  // namespace pathvg::image
