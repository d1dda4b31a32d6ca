#pragma once

#include <string>
#include <string_view>

#include "pathvg/core/symmetry.h"

namespace pathvg::text {

/// Whether the text says where in the image to look, so that a crop could make it false.
bool names_position(std::string_view text);
/// The same for words that can hardly be meant otherwise, such as "upper left", but not "germinal centre".
bool names_part_of_image(std::string_view text);

/// As much of a symmetry as turn_text can keep the text true under: all of it, its left-right flip, or none.
Symmetry allowed_symmetry(std::string_view text, Symmetry wanted);
/// Rewrites the text's direction words to suit the flipped or turned image. Only whole words change, and they keep
/// their letter case.
std::string turn_text(std::string_view text, Symmetry symmetry);

}  // namespace pathvg::text
