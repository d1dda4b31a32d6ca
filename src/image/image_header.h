#pragma once

#include <string_view>

#include "pathvg/core/box.h"
#include "pathvg/core/files.h"

namespace pathvg::image {

struct ImageHeader {
  Size size;
  bool premultiplied = false;  ///< Whether OpenCV decodes its colours multiplied by alpha.
  bool is_jpeg = false;
};

/// Reads the header from `bytes`, the file's contents, and refuses a truncated file. OpenCV neither gives a size before
/// decoding nor rejects a JPEG that ends early.
ImageHeader read_image_header(const fs::path& path, std::string_view bytes);

}  // namespace pathvg::image
