#pragma once

#include <string>
#include <vector>

#include "pathvg/core/json.h"
#include "pathvg/slide/geojson.h"

namespace pathvg::search {

/// What became of one slide in a search.
struct SlideOutcome {
  fs::path slide;
  fs::path folder;                          ///< Where its files are; empty if none were asked for.
  std::string status;                       ///< found, no_match, no_tissue or failed.
  std::vector<slide::Region> regions = {};  ///< Best first, in level-0 pixels.
  std::string error = {};  ///< Why the slide failed, or why its answer is incomplete. Empty if it is whole.

  /// Outcomes travel between ranks as JSON.
  [[nodiscard]] Json to_json() const;
  static SlideOutcome from_json(const Json& json);
};

/// Parses the list that regions.json has under "regions".
std::vector<slide::Region> regions_from_json(const Json& list);

}  // namespace pathvg::search
