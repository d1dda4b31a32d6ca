#pragma once

#include "pathvg/search/merging.h"

namespace pathvg {

/// A narrow tile that was worth a look, and the box of a wide one that said so.
struct Zoom {
  Tile tile;
  size_t text = 0;
  ScoredBox lead;
};

/// Up to a tenth of the `narrow` tiles. The texts take turns to follow their best leads, each to the tile that holds it
/// best.
std::vector<Zoom> choose_zooms(std::span<const ScannedTile> wide, std::span<const Tile> narrow, const Window& bounds);

}  // namespace pathvg
