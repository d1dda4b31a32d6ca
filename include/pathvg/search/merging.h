#pragma once

#include "pathvg/slide/tiling.h"

namespace pathvg {

struct ScannedTile {
  Tile tile;
  std::vector<std::vector<ScoredBox>> boxes;  ///< For each text, in level-0 pixels.
};

/// One text's boxes of at least `min_score`, each thing once, best first. A box that a tile's edge cuts gives way to a
/// tile that sees that place better; where there is none, the pieces are joined.
std::vector<ScoredBox> merge_tiles(std::span<const ScannedTile> tiles, size_t text, double min_score,
                                   const Window& bounds);

}  // namespace pathvg
