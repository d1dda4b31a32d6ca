#pragma once

#include <string>
#include <vector>

namespace pathvg {

/// Lays out rows of cells for a terminal: the first column to the left, and the others to the right.
std::string text_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace pathvg
