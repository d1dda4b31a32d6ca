#pragma once

#include <optional>
#include <string>

namespace pathvg::viewing {

/// Reads a time such as 1:02.5, 14:03:07,250, 2:03:07 PM or 2026-01-31T14:03:07.250+01:00, as seconds from an origin
/// that is the same for all times of one spelling. Returns nothing for a text without a colon, and refuses any other
/// that it cannot read without a guess.
std::optional<double> seconds_on_clock(const std::string& text);

}  // namespace pathvg::viewing
