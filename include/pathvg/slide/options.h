#pragma once

#include <string>
#include <vector>

#include "pathvg/core/options.h"

namespace pathvg {

/// Where a search looks, and what it keeps.
struct SearchOptions {
  double mpp = 0;
  std::string field_of_view;
  std::string magnification;
  std::string tile_size;
  double overlap = 0.25;
  bool coarse_to_fine = false;
  std::string region;
  int saturation = 8;
  double min_tissue = 10'000;
  double min_score = 0.5;
  int top_k = 0;

  void declare(OptionSet& set);
};

/// How annotated slides become tiles.
struct CuttingOptions {
  double mpp = 0;
  double magnification = 0;
  int tile_size = 1024;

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

}  // namespace pathvg
