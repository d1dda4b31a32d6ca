#pragma once

#include "base/core/random.h"
#include "base/geometry/region.h"
#include "base/image/image.h"

namespace pathvg::synth {

/// The scale at which cells are drawn.
inline constexpr double cells_mpp = 0.5;

struct DrawnCells {
  image::Image image;
  std::vector<Region>
      regions;  ///< Nuclei of "Lymphocyte" and "Tumor cell", some touching, and tissue of "Tumor" and "Stroma".
};

DrawnCells draw_cells(int side, Random& random);

}  // namespace pathvg::synth
