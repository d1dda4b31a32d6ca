#pragma once

#include "pathvg/slide/geojson.h"
#include "pathvg/synth/options.h"

namespace pathvg::synth {

/// Writes a pyramidal TIFF with a round piece of the tissue that synthetic sets show, and returns the structures in it.
std::vector<slide::Region> write_synthetic_slide(const fs::path& path, const SyntheticSlideOptions& options,
                                                 uint64_t seed);

}  // namespace pathvg::synth
