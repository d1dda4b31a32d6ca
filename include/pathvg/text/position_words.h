#pragma once

#include <string>
#include <string_view>

namespace pathvg {

/// Whether the text says where in the image to look, so that a crop could make it false.
bool names_position(std::string_view text);

/// The text for the image flipped left to right. Whole words change, and keep their letter case.
std::string mirror_text(std::string_view text);

}  // namespace pathvg
