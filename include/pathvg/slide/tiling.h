#pragma once

#include "pathvg/slide/options.h"
#include "pathvg/slide/scale.h"
#include "pathvg/slide/tissue_map.h"

namespace pathvg {

struct Tile {
  Window window;  ///< Square, unless the slide is narrower than `side`.
  int side = 0;   ///< The level-0 pixels that fill the model's canvas.

  /// Unique within a slide, and fit for a file.
  [[nodiscard]] std::string name() const;
  /// How far a box stays from the edges at which the slide goes on, as a share of `side`.
  [[nodiscard]] double clearance(const Box& box, const Window& bounds) const;
};

/// Refuses scales that are no numbers, or are given in two ways.
void check_scales(const SearchOptions& options);

/// The sides of the tiles in level-0 pixels, widest first. Where the options name none, `fields_of_view` (microns) do.
std::vector<int> tile_sides(const Slide& slide, const SlideScale& scale, const SearchOptions& options,
                            const std::vector<double>& fields_of_view);

/// The tiles of an overlapping grid that touch tissue, row by row. The last of a row or column moves in to fit.
std::vector<Tile> lay_tiles(const Window& bounds, const TissueMap& tissue, int side, double overlap);

}  // namespace pathvg
