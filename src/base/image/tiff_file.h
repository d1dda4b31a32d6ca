#pragma once

#include <tiffio.h>

#include <memory>

#include "base/core/files.h"

namespace pathvg::image {

using TiffFile = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// What libtiff tells of only in its warnings.
struct TiffWarnings {
  bool corrupt_jpeg = false;
  bool undeclared_samples = false;  ///< A pixel has more samples than colours, and no tag says so.
};

/// Opens a TIFF file, or returns null if it cannot. libtiff prints no errors or warnings about this file.
TiffFile open_tiff(const fs::path& path, const char* mode, TiffWarnings* warnings = nullptr);

}  // namespace pathvg::image
