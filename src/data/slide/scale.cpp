#include "data/slide/scale.h"

#include <cstring>
#include <map>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/core/xml.h"
#include "base/image/tiff_file.h"

namespace pathvg::slide {
namespace {

/// Even a 100X objective gives no finer pixels. A file that says so has mixed up its units.
bool is_plausible_mpp(double mpp) { return mpp >= 0.055 && mpp <= 20; }

bool differ_by(double factor, double one, double other) { return one > factor * other || other > factor * one; }

/// The microns per pixel in a TIFF's resolution tags; 0 if the file is not a TIFF or gives no resolution.
double mpp_of_tiff(const fs::path& path, uint32_t axis) {
  const image::TiffFile tiff = image::open_tiff(path, "r");
  float resolution = 0;
  uint16_t unit = RESUNIT_NONE;
  if (!tiff || TIFFGetField(tiff.get(), axis, &resolution) == 0 || resolution <= 0) return 0;
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_RESOLUTIONUNIT, &unit);
  if (unit == RESUNIT_NONE) return 0;
  return (unit == RESUNIT_INCH ? 25'400.0 : 10'000.0) / resolution;
}

/// The width of a pixel in an OME-TIFF's description; 0 if the file is not one, or gives no width.
double mpp_of_ome(const fs::path& path, const std::string& attribute) {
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
  const auto unit = microns.find(pixels.attribute((attribute + "Unit").c_str()).as_string("µm"));
  return unit == microns.end() ? 0
                               : unit->second * parse_decimal(pixels.attribute(attribute.c_str()).value()).value_or(0);
}

/// All that the file says of its scale, across and down, with the most trusted first.
std::vector<SlideScale> claimed_scales(const Slide& slide) {
  const bool has_vendor = slide.property("openslide.vendor") != "generic-tiff";
  const auto of_vendor = [&](const char* name) {
    return has_vendor ? parse_number(slide.property(name)).value_or(0) : 0;
  };
  std::vector<SlideScale> claims{{of_vendor("openslide.mpp-x"), "vendor metadata"},
                                 {of_vendor("openslide.mpp-y"), "vendor metadata for the height"},
                                 {mpp_of_ome(slide.path(), "PhysicalSizeX"), "OME metadata"},
                                 {mpp_of_ome(slide.path(), "PhysicalSizeY"), "OME metadata for the height"}};
  // A scanner's file may start with a preview, whose resolution is not the slide's.
  if (claims[0].mpp == 0) {
    claims.push_back({mpp_of_tiff(slide.path(), TIFFTAG_XRESOLUTION), "TIFF resolution"});
    claims.push_back({mpp_of_tiff(slide.path(), TIFFTAG_YRESOLUTION), "TIFF resolution for the height"});
  }
  std::erase_if(claims, [](const SlideScale& claim) { return claim.mpp == 0; });
  return claims;
}

}  // namespace

double SlideScale::required(const Slide& slide) const {
  if (or_guessed() == 0)
    refuse("{}: its scale is unknown, since {}; give the microns a pixel with --mpp (20X is about 0.5, and 40X 0.25)",
           slide.path().string(), source);
  return or_guessed();
}

SlideScale find_scale(const Slide& slide, double given) {
  if (given != 0 && (given < 0.02 || given > 20)) refuse("mpp must be from 0.02 to 20, not {}", given);
  if (given != 0) return {given, "--mpp"};
  const double power = parse_number(slide.property("openslide.objective-power")).value_or(0);
  const double guess = power > 0 && is_plausible_mpp(mpp_at(power)) ? mpp_at(power) : 0;
  SlideScale scale{0, guess > 0 ? fmt::format("it records only its {}X objective", power) : "it records none", guess};
  for (const SlideScale& claim : claimed_scales(slide)) {
    const std::string says = fmt::format("its {} gives {:.4g} microns a pixel", claim.source, claim.mpp);
    if (!is_plausible_mpp(claim.mpp)) {
      if (scale.mpp == 0) scale.source = says + ", which is implausible";
    } else if (guess > 0 && differ_by(3, claim.mpp, guess)) {
      return {0, fmt::format("{}, which no {}X objective does", says, power)};
    } else if (scale.mpp == 0) {
      scale = claim;
    } else if (differ_by(1.05, claim.mpp, scale.mpp)) {
      return {0, fmt::format("{}, and its {} gives {:.4g}", says, scale.source, scale.mpp)};
    }
  }
  return scale;
}

double downsample_to(double magnification, const Slide& slide, const SlideScale& scale) {
  const double downsample = magnification > 0 ? mpp_at(magnification) / scale.required(slide) : 1;
  if (downsample < 0.95)
    log_warning("{}: was scanned below {:.3g}X, so its tiles are upsampled", slide.path().string(), magnification);
  return downsample;
}

}  // namespace pathvg::slide
