#pragma once

#include <optional>
#include <string>

#include "data/slide/slide.h"
#include "data/splits/annotation.h"

// The file name of a tile that import cut says where on which slide it lies.

namespace pathvg::datasets {

struct TilePlace {
  std::string slide;
  slide::Window window;
};

/// The tile's path in a data set.
std::string tile_image(const TilePlace& place);

/// Where a row's image lies; nothing if it is not such a tile. A row without a size is taken to show a square.
std::optional<TilePlace> tile_place(const Annotation& row);

}  // namespace pathvg::datasets
