#include "apps/search/options.h"

namespace pathvg::search {

void SearchOptions::declare_tiles(OptionSet& set) {
  scale.declare(set);
  set.begin_group("Where to look");
  set.add("overlap", &overlap, "The fraction of a tile's width that it shares with its neighbour").range(0.1, 0.75);
  set.add("coarse_to_fine", &coarse_to_fine,
          "Scan wide tiles first, and then only the most promising tenth of the narrow ones");
  tissue.declare(set);
}

void SearchOptions::declare(OptionSet& set) {
  declare_tiles(set);
  set.begin_group("What to keep");
  set.add("min_score", &min_score,
          "Keep only regions with at least this confidence; -1 is the checkpoint's threshold for each text, or no "
          "limit with --encoder")
      .range(-1, 1);
  set.add("top_k", &top_k,
          "List at most this many regions for each text, which changes no count; 0 is no limit, or 20 with --encoder "
          "and no --min_score");
  set.add("hot_spot_mm2", &hot_spot_mm2, "The area of the square field in which the hot spot is counted")
      .range(1e-4, 1000);
}

}  // namespace pathvg::search
