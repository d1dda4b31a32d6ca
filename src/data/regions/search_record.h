#pragma once

#include <string>
#include <vector>

#include "data/regions/geojson.h"

namespace pathvg::regions {

inline constexpr int regions_format_version = 2;

/// What a search's regions.json says, as far as import and score need it.
struct SearchRecord {
  fs::path slide;
  Size size;
  Box bounds;
  double mpp = 0;         ///< 0 where the slide's scale is unknown.
  double tissue_mm2 = 0;  ///< Also 0 in that case.
  bool is_complete = true;
  std::vector<std::string> texts = {};
  std::vector<Outline> outlines = {};  ///< Only their inside was searched; empty for the whole slide.
  std::vector<Region> regions = {};    ///< Best first.
  std::string geojson_sha256 = {};     ///< Of regions.geojson as the search wrote it.

  std::string slide_digest = {};  ///< The slide's sampled_digest; empty in a record of version 1.
  std::string recipe = {};        ///< The model and the settings, without those that are each slide's own.

  /// Refuses to be put beside a slide that was searched with another model, other texts or other settings.
  void refuse_other_search(const SearchRecord& other) const;
  /// False if the search is known to have been of another slide.
  [[nodiscard]] bool may_be_of(const fs::path& file) const;

  static SearchRecord read(const fs::path& path);
};

/// Parses the list that regions.json has under "regions".
std::vector<Region> regions_from_json(const Json& list);
/// The same for "outlines".
std::vector<Outline> outlines_from_json(const Json& list);

}  // namespace pathvg::regions
