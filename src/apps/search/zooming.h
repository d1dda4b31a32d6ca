#pragma once

#include "apps/search/merging.h"

namespace pathvg::search {

/// A narrow tile that coarse-to-fine search chose to scan. Its `lead` is the box, found in wide tiles, that led to it.
struct Zoom {
  slide::Tile tile;
  size_t text = 0;
  ScoredBox lead;
};

/// Chooses up to a tenth of the `narrow` tiles, rounded up. The texts take turns: each takes its next best box from the
/// `wide` tiles, and chooses the narrow tile in which that box is furthest from the edges.
std::vector<Zoom> choose_zooms(std::span<const ScannedTile> wide, std::span<const slide::Tile> narrow,
                               const slide::Window& bounds);

}  // namespace pathvg::search
