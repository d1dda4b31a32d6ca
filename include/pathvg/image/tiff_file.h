#pragma once

#include <tiffio.h>

#include <memory>

#include "pathvg/core/files.h"

namespace pathvg::image {

using TiffFile = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// Opens a TIFF file, or returns null if it cannot. libtiff prints no errors or warnings about this file. It only warns
/// of corrupt JPEG data, and such a warning sets `met_damage`.
TiffFile open_tiff(const fs::path& path, const char* mode, bool* met_damage = nullptr);

}  // namespace pathvg::image
