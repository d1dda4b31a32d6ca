#include "pathvg/search/options.h"

namespace pathvg::search {

void SearchOptions::declare(OptionSet& set) {
  scale.declare(set);
  set.begin_group("Where to look");
  set.add("overlap", &overlap, "The fraction of a tile's width that it shares with its neighbour").range(0.1, 0.75);
  set.add("coarse_to_fine", &coarse_to_fine,
          "Scan wide tiles first, and then only the most promising tenth of the narrow ones");
  set.add("region", &region,
          "A GeoJSON file from QuPath, or a folder of them named after the slides; only the inside of its outlines is "
          "searched, and each name among them is counted apart");
  set.add("saturation", &saturation, "Pixels whose colour saturation is above this, out of 255, count as tissue")
      .range(0, 254);
  set.add("min_tissue", &min_tissue, "Pieces of tissue smaller than this many square microns are ignored");
  set.begin_group("What to keep");
  set.add("min_score", &min_score,
          "Keep only regions with at least this confidence; -1 is the checkpoint's threshold for each text")
      .range(-1, 1);
  set.add("top_k", &top_k, "Keep at most this many regions for each text; 0 is no limit");
  set.add("hot_spot_mm2", &hot_spot_mm2, "The area of the square field in which the hot spot is counted")
      .range(1e-4, 1000);
}

}  // namespace pathvg::search
