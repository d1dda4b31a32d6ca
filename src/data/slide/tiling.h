#pragma once

#include "data/slide/options.h"
#include "data/slide/scale.h"
#include "data/slide/tissue_map.h"

namespace pathvg::slide {

struct Tile {
  Window window;  ///< Square, unless make_tile_grid found the slide narrower than `side`.
  int side = 0;   ///< The level-0 pixels that fill the model's canvas.

  /// A name that is unique within a slide, and can be used as a file name.
  [[nodiscard]] std::string name() const;
  /// The distance from a box to the nearest tile edge, as a share of `side`. Edges that lie on the slide's own `bounds`
  /// do not count, since they cut nothing off.
  [[nodiscard]] double clearance(const Box& box, const Window& bounds) const;
};

/// Rounds a tile's width in level-0 pixels, and refuses one that is implausible.
int checked_tile_side(const Slide& slide, double width);

/// The sides of the tiles in level-0 pixels, widest first. If the options give no width, `fields_of_view` (in microns)
/// is used.
std::vector<int> tile_sides(const Slide& slide, const SlideScale& scale, const ScaleOptions& options,
                            const std::vector<double>& fields_of_view);

/// The tiles of an overlapping grid that touch tissue, row by row. The last tile of a row or column is moved inwards so
/// that it fits within `bounds`.
std::vector<Tile> make_tile_grid(const Window& bounds, const TissueMap& tissue, int side, double overlap);

/// The tiles of a grid with even steps, row by row, of which at least `least_share` is tissue. Slide-level models take
/// a tile's place in the grid from its corner, so the last of a row or column is not moved, and may reach past
/// `bounds`.
std::vector<Tile> make_regular_grid(const Window& bounds, const TissueMap& tissue, int side, double overlap,
                                    double least_share);

/// Refuses, before any pixel is read, an area that has far too many tiles for its tissue to stay within the limit.
void refuse_hopeless_grid(const Window& bounds, int side, double overlap);

}  // namespace pathvg::slide
