#pragma once

#include "data/splits/split.h"

namespace pathvg::datasets {

/// The number of slides that the rows' tiles were cut from; 0 if any image is not such a tile.
size_t count_tiled_slides(const Split& split);

/// Moves the tiles at one end of each slide out of `train`, with about a fifth of its boxes. Tiles that overlap those
/// are dropped, so that no tissue is in both parts. A slide that cannot be divided stays whole in `train`.
Split hold_out_areas(Split& train);

}  // namespace pathvg::datasets
