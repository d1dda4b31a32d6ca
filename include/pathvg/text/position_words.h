#pragma once

#include <string>
#include <string_view>

#include "pathvg/core/symmetry.h"

namespace pathvg::text {

/// Whether the text says where in the image to look, so that a crop could make it false.
bool names_position(std::string_view text);
/// Whether turn_text can keep the text true under all eight symmetries. It can always do so for a left-right flip.
bool can_turn(std::string_view text);
/// Rewrites the text's direction words to suit the flipped or turned image. Only whole words change, and they keep
/// their letter case.
std::string turn_text(std::string_view text, Symmetry symmetry);

}  // namespace pathvg::text
