#include "pathvg/slide/scale.h"

#include <cstring>
#include <map>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/core/xml.h"
#include "pathvg/image/tiff_file.h"

namespace pathvg::slide {
namespace {

bool is_plausible_mpp(double mpp) { return mpp >= 0.02 && mpp <= 20; }

/// The microns per pixel in a TIFF's resolution tags; 0 if the file is not a TIFF or gives no resolution.
double mpp_of_tiff(const fs::path& path) {
  const image::TiffFile tiff = image::open_tiff(path, "r");
  float resolution = 0;
  uint16_t unit = RESUNIT_NONE;
  if (!tiff || TIFFGetField(tiff.get(), TIFFTAG_XRESOLUTION, &resolution) == 0 || resolution <= 0) return 0;
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_RESOLUTIONUNIT, &unit);
  if (unit == RESUNIT_NONE) return 0;
  return (unit == RESUNIT_INCH ? 25'400.0 : 10'000.0) / resolution;
}

/// The width of a pixel in an OME-TIFF's description; 0 if the file is not one, or gives no width.
double mpp_of_ome(const fs::path& path) {
  const image::TiffFile tiff = image::open_tiff(path, "r");
  const char* description = nullptr;
  if (!tiff || TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &description) == 0 ||
      std::strstr(description, "PhysicalSizeX") == nullptr)
    return 0;
  const pugi::xml_document ome =
      within(path.string() + ": its OME description", [&] { return parse_xml(description); });
  const pugi::xml_node pixels =
      ome.document_element().find_node([](pugi::xml_node node) { return !node.attribute("PhysicalSizeX").empty(); });
  const std::map<std::string, double> microns{{"nm", 1e-3}, {"µm", 1},   {"μm", 1}, {"um", 1},
                                              {"mm", 1e3},  {"cm", 1e4}, {"m", 1e6}};
  const auto unit = microns.find(pixels.attribute("PhysicalSizeXUnit").as_string("µm"));
  return unit == microns.end() ? 0
                               : unit->second * parse_decimal(pixels.attribute("PhysicalSizeX").value()).value_or(0);
}

}  // namespace

double SlideScale::required(const Slide& slide) const {
  if (mpp == 0)
    refuse("{}: its scale is unknown, since {}; give the microns a pixel with --mpp (20X is about 0.5, and 40X 0.25)",
           slide.path().string(), source);
  return mpp;
}

SlideScale find_scale(const Slide& slide, double given) {
  if (given != 0 && !is_plausible_mpp(given)) refuse("mpp must be from 0.02 to 20, not {}", given);
  if (given != 0) return {given, "--mpp"};
  const auto number = [&](const char* name) { return parse_number(slide.property(name)).value_or(0); };
  const bool has_vendor = slide.property("openslide.vendor") != "generic-tiff";
  const double power = number("openslide.objective-power");
  const std::array<SlideScale, 4> claims{{{has_vendor ? number("openslide.mpp-x") : 0, "vendor metadata"},
                                          {mpp_of_ome(slide.path()), "OME metadata"},
                                          {mpp_of_tiff(slide.path()), "TIFF resolution"},
                                          {power > 0 ? mpp_at(power) : 0, "objective power"}}};
  SlideScale unknown{0, "it records none"};
  for (const SlideScale& claim : claims) {
    if (is_plausible_mpp(claim.mpp)) {
      if (&claim == &claims.back())
        log_warning("{}: assuming {} microns a pixel from its {}X objective; --mpp sets it", slide.path().string(),
                    claim.mpp, power);
      return claim;
    }
    if (claim.mpp != 0)
      unknown.source = fmt::format("its {} gives an implausible {:.4g} microns a pixel", claim.source, claim.mpp);
  }
  return unknown;
}

double downsample_to(double magnification, const Slide& slide, const SlideScale& scale) {
  const double downsample = magnification > 0 ? mpp_at(magnification) / scale.required(slide) : 1;
  if (downsample < 0.95)
    log_warning("{}: was scanned below {:.3g}X, so its tiles are upsampled", slide.path().string(), magnification);
  return downsample;
}

}  // namespace pathvg::slide
