#include "pathvg/image/tiff_file.h"

#include <array>

namespace pathvg::image {
namespace {

int note_jpeg_damage(TIFF* /*tiff*/, void* met_damage, const char* /*module*/, const char* format, va_list values) {
  std::array<char, 64> start{};
  std::vsnprintf(start.data(), start.size(), format, values);
  const std::string_view warning = start.data();
  if (met_damage != nullptr &&
      (warning.starts_with("Corrupt JPEG data") || warning.starts_with("Premature end of JPEG")))
    *static_cast<bool*>(met_damage) = true;
  return 1;
}

}  // namespace

TiffFile open_tiff(const fs::path& path, const char* mode, bool* met_damage) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_jpeg_damage, met_damage);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_jpeg_damage, met_damage);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), tmsize_t{1} << 31);
  return {TIFFOpenExt(path.c_str(), mode, options.get()), TIFFClose};
}

}  // namespace pathvg::image
