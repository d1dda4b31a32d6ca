#pragma once

#include "data/slide/tiling.h"

namespace pathvg::search {

struct ScannedTile {
  slide::Tile tile;
  std::vector<std::vector<ScoredBox>> boxes;  ///< For each text, in level-0 pixels.
};

/// Merges the tiles' boxes for one text into one box for each object, best first, and ignores those below `min_score`.
/// A box that a tile's edge cuts is dropped if another tile of that size sees the place whole. Otherwise it is joined
/// with its other pieces from neighbouring tiles.
std::vector<ScoredBox> merge_tiles(std::span<const ScannedTile> tiles, size_t text, double min_score,
                                   const slide::Window& bounds);

}  // namespace pathvg::search
