#pragma once

#include "apps/search/counting.h"
#include "data/regions/region_folder.h"

namespace pathvg::search {

/// What became of one slide in a search.
struct SlideOutcome : regions::SearchedSlide {
  fs::path folder = {};              ///< Where its files are; empty if none were asked for.
  std::vector<Region> regions = {};  ///< Best first, in level-0 pixels. None in a search of objects.
  size_t region_count = 0;
  std::vector<Tally> tallies = {};  ///< Empty if the slide failed.
  double mpp = 0;                   ///< 0 where unknown.
  std::vector<std::string> cautions = {};

  [[nodiscard]] bool is_of_objects() const { return !tallies.empty() && tallies[0].is_of_objects; }

  /// Takes the status, reviewed regions, counts, scale and cautions from the contents of regions.json.
  void take_answer(const Json& record);

  // Only the error travels between ranks. The rest is in the slide's folder.
  [[nodiscard]] Json to_json() const;
  static SlideOutcome from_json(const Json& json);
};

}  // namespace pathvg::search
