#pragma once

#include <functional>

#include "base/image/image.h"

namespace pathvg::synth {

inline constexpr int patch_side = 1024;

/// Atomically writes a tiled BigTIFF of JPEGs with four levels, each a quarter as wide as the last. It is `patches`
/// squares wide and high, and `patch_at(column, row)` gives each square, or an empty image for glass.
void write_pyramid(const fs::path& path, Size patches, double mpp,
                   const std::function<image::Image(int, int)>& patch_at);

}  // namespace pathvg::synth
