#pragma once

#include <string_view>

#include "pathvg/core/box.h"
#include "pathvg/core/files.h"

namespace pathvg {

struct ImageHeader {
  Size size;
  bool premultiplied = false;  ///< Whether OpenCV decodes its colours multiplied by alpha.
  bool is_jpeg = false;
};

/// `bytes` are the file's. OpenCV neither tells a size before decoding nor minds a JPEG that ends early.
ImageHeader read_image_header(const fs::path& path, std::string_view bytes);

}  // namespace pathvg
