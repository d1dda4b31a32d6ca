#pragma once

#include "data/slide/slide.h"

namespace pathvg::slide {

struct SlideScale {
  double mpp = 0;      ///< Microns per pixel; 0 where unknown.
  std::string source;  ///< Where `mpp` came from, or why it is unknown.
  double guess = 0;    ///< Where it is unknown, what is usual for the objective. That can be out by a factor of two.

  /// Good enough to choose tiles by, but not to measure with. It is 0 if there is not even a guess.
  [[nodiscard]] double or_guessed() const { return mpp > 0 ? mpp : guess; }
  /// The same, but it refuses in place of 0, with a message that asks for --mpp.
  [[nodiscard]] double required(const Slide& slide) const;
};

/// Takes `given`, unless it is 0. Otherwise it reads the vendor's metadata, OME's and the TIFF resolution. A scale that
/// no light microscope has is passed over, and if the file contradicts itself, the scale is unknown.
SlideScale find_scale(const Slide& slide, double given);

/// The microns per pixel at a magnification, by the convention that 20X is half a micron per pixel.
inline double mpp_at(double magnification) { return 10 / magnification; }

/// How many level-0 pixels lie along one pixel at a magnification, where 0 is the slide's own. Warns if the slide has
/// less detail than that.
double downsample_to(double magnification, const Slide& slide, const SlideScale& scale);

}  // namespace pathvg::slide
