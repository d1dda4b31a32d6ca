#pragma once

#include "base/core/observer.h"
#include "data/synth/options.h"

namespace pathvg::commands {

struct SynthSettings {
  fs::path output_dir;
  fs::path slide;
  synth::SynthesisOptions synthesis;
  synth::SyntheticSlideOptions drawn_slide;

  void declare(OptionSet& set);
};

struct SynthResult {
  fs::path truth = {};  ///< For a slide, the GeoJSON file of its structures.
  size_t structures = 0;
};

/// Draws a synthetic data set, or a synthetic slide.
SynthResult synthesize(const SynthSettings& settings, Observer& observer);

}  // namespace pathvg::commands
