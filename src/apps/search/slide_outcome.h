#pragma once

#include <string>
#include <vector>

#include "apps/search/counting.h"
#include "base/core/json.h"

namespace pathvg::search {

/// What became of one slide in a search.
struct SlideOutcome {
  fs::path slide;
  std::string name;                           ///< Unique among the slides of a search.
  fs::path folder;                            ///< Where its files are; empty if none were asked for.
  std::string status;                         ///< found, no_match, no_tissue or failed.
  std::vector<regions::Region> regions = {};  ///< Best first, in level-0 pixels.
  std::vector<Tally> tallies = {};            ///< Empty if the slide failed.
  double mpp = 0;                             ///< 0 where unknown.
  std::vector<std::string> cautions = {};
  std::string error = {};  ///< Why the slide failed, or why its answer is incomplete. Empty if it is whole.
  std::vector<std::string> verdicts = {};                         ///< As in SearchResult.
  std::vector<std::pair<std::string, std::string>> columns = {};  ///< As in slide::ListedSlide.

  /// Outcomes travel between ranks as JSON.
  [[nodiscard]] Json to_json() const;
  static SlideOutcome from_json(const Json& json);
};

/// `verdicts` may be empty.
Json regions_to_json(std::span<const regions::Region> regions, std::span<const std::string> verdicts);

/// Takes the status, reviewed regions, counts, scale and cautions from the contents of regions.json.
void read_answer(const Json& json, SlideOutcome& outcome);

}  // namespace pathvg::search
