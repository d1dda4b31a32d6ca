#pragma once

#include <functional>

#include "pathvg/image/image.h"

namespace pathvg {

inline constexpr int patch_side = 1024;

/// A tiled BigTIFF of JPEGs with four levels, each a quarter as wide as the last. It is `patches` squares wide and
/// high, and `patch_at(column, row)` gives each, or an empty image for glass. Atomic.
void write_pyramid(const fs::path& path, Size patches, double mpp, const std::function<Image(int, int)>& patch_at);

}  // namespace pathvg
