#pragma once

#include "data/slide/options.h"
#include "data/slide/tissue_options.h"

namespace pathvg::search {

/// Where a search looks, and what it keeps.
struct SearchOptions {
  slide::ScaleOptions scale;
  double overlap = 0.25;
  bool coarse_to_fine = false;
  slide::TissueOptions tissue;
  double min_score = -1;  ///< Below 0, each text takes the checkpoint's threshold.
  int top_k = 0;
  double hot_spot_mm2 = 2;

  void declare(OptionSet& set);
  /// Declares only the settings that choose the tiles.
  void declare_tiles(OptionSet& set);
};

}  // namespace pathvg::search
