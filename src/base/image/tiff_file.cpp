#include "base/image/tiff_file.h"

#include <array>

namespace pathvg::image {
namespace {

int note_warning(TIFF* /*tiff*/, void* warnings, const char* /*module*/, const char* format, va_list values) {
  if (warnings == nullptr) return 1;
  std::array<char, 64> start{};
  std::vsnprintf(start.data(), start.size(), format, values);
  const std::string_view warning = start.data();
  auto& noted = *static_cast<TiffWarnings*>(warnings);
  if (warning.starts_with("Corrupt JPEG data") || warning.starts_with("Premature end of JPEG"))
    noted.corrupt_jpeg = true;
  if (warning.starts_with("Sum of Photometric type-related color channels")) noted.undeclared_samples = true;
  return 1;
}

}  // namespace

TiffFile open_tiff(const fs::path& path, const char* mode, TiffWarnings* warnings) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_warning, warnings);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_warning, warnings);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{1} << 31);
  return {TIFFOpenExt(path.c_str(), mode, options.get()), TIFFClose};
}

}  // namespace pathvg::image
