#pragma once

#include <string>

namespace pathvg {

/// A Leica file whose scanned part, a pink square of 512 pixels, starts at (300, 700) on glass of 2048.
void write_offset_slide(const std::string& path);

/// Overwrites the bytes of the level-0 TIFF tile at a place.
void damage_tile(const std::string& path, int x, int y);

}  // namespace pathvg
