#pragma once

#include <fmt/format.h>

#include "pathvg/search/counting.h"

namespace pathvg::render {

inline const std::vector<std::string> count_header{"Count", "Tissue (mm²)", "Per mm²", "Tissue in boxes (%)",
                                                   "Hot spot"};

/// A tally's cells under count_header. Those that need a scale are empty without one.
inline std::vector<std::string> count_cells(const search::Tally& tally) {
  const std::optional<double> density = tally.per_mm2();
  return {std::to_string(tally.count), tally.tissue_mm2 ? fmt::format("{:.3f}", *tally.tissue_mm2) : "",
          density ? fmt::format("{:.2f}", *density) : "",
          tally.tissue_share ? fmt::format("{:.1f}", 100 * *tally.tissue_share) : "",
          tally.tissue_mm2 ? std::to_string(tally.hot_spot.value_or(search::HotSpot()).count) : ""};
}

}  // namespace pathvg::render
