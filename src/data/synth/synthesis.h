#pragma once

#include <functional>

#include "base/core/files.h"
#include "base/core/random.h"
#include "base/image/image.h"
#include "data/synth/options.h"

namespace pathvg::synth {

/// Draws H&E-like images with generated expressions and knowledge, as images/ and the splits train, val,
/// testA (high magnification) and testB (low). Each image holds several kinds of structure.
void write_synthetic_set(const fs::path& folder, const SynthesisOptions& options);

std::vector<std::string> structure_names();

struct DrawnPatch {
  image::Image image;
  std::vector<std::pair<std::string, Box>> structures;
};

/// Draws a square of the same tissue at `mpp` microns per pixel. It lays out a place for each kind of structure, and
/// `keeps(name)` decides whether that structure is drawn.
DrawnPatch draw_patch(int side, double mpp, const std::function<bool(const std::string&)>& keeps, Random& random);

}  // namespace pathvg::synth
