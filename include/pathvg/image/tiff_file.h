#pragma once

#include <tiffio.h>

#include <memory>

#include "pathvg/core/files.h"

namespace pathvg::image {

using TiffFile = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// Opens a TIFF file, or returns null if it cannot. libtiff prints no errors or warnings about this file.
inline TiffFile open_tiff(const fs::path& path, const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  const TIFFErrorHandlerExtR silence = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), silence, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), silence, nullptr);
  return {TIFFOpenExt(path.c_str(), mode, options.get()), TIFFClose};
}

}  // namespace pathvg::image
