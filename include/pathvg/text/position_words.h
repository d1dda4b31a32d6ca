#pragma once

#include <string>
#include <string_view>

#include "pathvg/core/symmetry.h"

namespace pathvg {

/// Whether the text says where in the image to look, so that a crop could make it false.
bool names_position(std::string_view text);
/// Whether turn_text can keep the text true under all eight symmetries. A left-right flip always can be followed.
bool can_turn(std::string_view text);
/// The text for the flipped or turned image. Whole words change, and keep their letter case.
std::string turn_text(std::string_view text, Symmetry symmetry);

}  // namespace pathvg
