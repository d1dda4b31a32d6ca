#pragma once

#include <vector>

#include "base/core/options.h"

namespace pathvg::slide {

/// How wide the tiles of a slide are. At most one of the three lists may be given.
struct ScaleOptions {
  double mpp = 0;
  std::vector<double> field_of_view;
  std::vector<double> magnification;
  std::vector<double> tile_size;

  void declare(OptionSet& set);
  /// Refuses widths that are given in two ways.
  void check() const;
};

}  // namespace pathvg::slide
