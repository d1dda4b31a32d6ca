#pragma once

#include "pathvg/slide/geojson.h"
#include "pathvg/slide/options.h"

namespace pathvg {

/// Writes a pyramidal TIFF with a round piece of the tissue that synthetic sets show, and returns the structures in it.
std::vector<Region> write_synthetic_slide(const fs::path& path, const SyntheticSlideOptions& options, uint64_t seed);

}  // namespace pathvg
