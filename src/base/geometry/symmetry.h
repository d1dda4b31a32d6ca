#pragma once

namespace pathvg {

/// One of the eight flips and turns of a square: x and y are swapped first, then each may be reversed.
struct Symmetry {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;
};

}  // namespace pathvg
