#pragma once

#include "pathvg/search/scanner.h"
#include "pathvg/search/zooming.h"

namespace pathvg {

struct SearchResult {
  SlideScale scale;
  std::vector<int> sides;  ///< Of the tiles, widest first.
  TissueMap tissue;
  std::vector<std::string> texts = {};
  std::vector<ScannedTile> tiles = {};  ///< Those whose boxes count.
  std::vector<Zoom> zooms = {};
  std::vector<Region> regions = {};  ///< Best first, in whole pixels.
  ScanRecord record = {};

  /// found, no_match or no_tissue: for one text, or for all.
  [[nodiscard]] std::string status(const std::string& text = "") const;
};

/// Refuses a model whose confidence cannot be compared between tiles. `config` is that of its training.
void check_searchable(const ModelOptions& model, const Json& config);

/// Refuses a slide of which no tile can be read. `store` may be null.
SearchResult search_slide(const Slide& slide, const Question& question, const SearchOptions& options, Journal& journal,
                          FeatureStore* store);

/// The contents of regions.json, but for the record of the run.
Json search_to_json(const Slide& slide, const SearchResult& result);

}  // namespace pathvg
