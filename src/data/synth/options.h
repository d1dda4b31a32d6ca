#pragma once

#include <string>
#include <vector>

#include "base/core/options.h"

namespace pathvg::synth {

enum class Stain : uint8_t { he, ihc };

struct SynthesisOptions {
  int train_images = 600;
  int test_images = 60;
  int image_size = 256;
  int seed = 0;
  Stain stain = Stain::he;
  bool coined_terms = false;
  bool outlines = false;

  void declare(OptionSet& set);
};

struct SyntheticSlideOptions {
  int slide_width = 8192;
  int slide_height = 6144;
  double tissue_share = 0.5;
  double density = 0.5;
  std::vector<std::string> omit;

  void declare(OptionSet& set);
};

}  // namespace pathvg::synth
