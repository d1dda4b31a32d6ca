#pragma once

#include "apps/search/counting.h"
#include "apps/search/options.h"
#include "apps/search/scanner.h"
#include "apps/search/zooming.h"

namespace pathvg::search {

struct SearchResult {
  slide::SlideScale scale;
  std::vector<int> sides;   ///< The tiles' sides in level-0 pixels, widest first.
  slide::TissueMap tissue;  ///< Only that inside the outlines, if there are any.
  std::vector<Region> outlines = {};
  std::vector<std::string> texts = {};
  std::vector<double> thresholds = {};     ///< For each text.
  std::vector<std::string> cautions = {};  ///< Reasons to doubt the answer, as sentences.
  std::vector<ScannedTile> tiles = {};     ///< The scanned tiles, without those that served only to guide zooming.
  std::vector<Zoom> zooms = {};
  std::vector<Region> regions = {};  ///< Best first, in whole pixels.
  std::vector<Tally> tallies = {};   ///< The first are those of all the tissue, in the order of `texts`.
  double hot_spot_mm2 = 0;
  bool scores_whole_tiles = false;  ///< As in Question.
  ScanRecord record = {};
  size_t tile_count = 0;
  /// For a result that was read back, and so has no `tiles`: the folder that holds its heat maps.
  fs::path heat_maps = {};

  /// Returns "found", "no_match" or "no_tissue" for one text, or for the whole search if `text` is empty.
  [[nodiscard]] std::string status(const std::string& text = "") const;
};

/// Refuses a slide of which no tile can be read. `journal` and `store` may be null.
SearchResult search_slide(const slide::Slide& slide, const Question& question, const SearchOptions& options,
                          Journal* journal, tiles::FeatureStore* store);

}  // namespace pathvg::search
