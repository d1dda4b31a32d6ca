#pragma once

#include "pathvg/slide/slide.h"

namespace pathvg {

struct SlideScale {
  double mpp = 0;      ///< Microns a pixel; 0 where unknown.
  std::string source;  ///< Of `mpp`, or why there is none.

  /// Refuses an unknown scale, and asks for --mpp.
  [[nodiscard]] double required(const Slide& slide) const;
};

/// The first plausible one of `given` (0 for none), the vendor's metadata, the TIFF resolution and the objective's
/// power.
SlideScale find_scale(const Slide& slide, double given);

/// By the convention that 20X is half a micron a pixel.
inline double mpp_at(double magnification) { return 10 / magnification; }

}  // namespace pathvg
