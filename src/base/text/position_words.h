#pragma once

#include <string>
#include <string_view>

#include "base/geometry/geometry.h"
#include "base/geometry/symmetry.h"

namespace pathvg::text {

/// Whether the text says where in the image to look, so that a crop could make it false.
bool names_position(std::string_view text);
/// The same for words that can hardly be meant otherwise, such as "upper left", but not "germinal centre".
bool names_part_of_image(std::string_view text);

/// A text such as "Gland in the upper left", taken apart.
struct PlacedText {
  std::string what;
  Box where{0, 0, 1, 1};  ///< In fractions of the picture: a half, a quarter, or the middle.
};

/// Words that do not place the target in the picture, as in "left ventricle" or "left of a vessel", stay in the text.
PlacedText split_off_position(std::string_view text);

/// As much of a symmetry as turn_text can keep the text true under: all of it, its left-right flip, or none.
Symmetry allowed_symmetry(std::string_view text, Symmetry wanted);
/// Rewrites the text's direction words to suit the flipped or turned image. Only whole words change, and they keep
/// their letter case.
std::string turn_text(std::string_view text, Symmetry symmetry);

}  // namespace pathvg::text
