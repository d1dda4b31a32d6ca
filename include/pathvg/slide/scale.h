#pragma once

#include "pathvg/slide/slide.h"

namespace pathvg::slide {

struct SlideScale {
  double mpp = 0;      ///< Microns per pixel; 0 where unknown.
  std::string source;  ///< Where `mpp` came from, or why it is unknown.

  /// Returns `mpp`. If it is unknown, refuses with a message that asks for --mpp.
  [[nodiscard]] double required(const Slide& slide) const;
};

/// Takes the first plausible scale among `given` (0 for none), the vendor's metadata, the TIFF resolution and the
/// objective's power.
SlideScale find_scale(const Slide& slide, double given);

/// The microns per pixel at a magnification, by the convention that 20X is half a micron per pixel.
inline double mpp_at(double magnification) { return 10 / magnification; }

/// How many level-0 pixels lie along one pixel at a magnification, where 0 is the slide's own. Warns if the slide has
/// less detail than that.
double downsample_to(double magnification, const Slide& slide, const SlideScale& scale);

}  // namespace pathvg::slide
