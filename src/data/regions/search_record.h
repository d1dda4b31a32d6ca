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
  std::vector<Region> outlines = {};  ///< Only their inside was searched; empty for the whole slide.
  std::vector<Region> regions = {};   ///< Best first.
  std::string geojson_sha256 = {};    ///< Of regions.geojson as the search wrote it.

  std::string slide_digest = {};  ///< The slide's sampled_digest; empty in a record of version 1.
  std::string recipe = {};        ///< The model and the settings, without those that are each slide's own.
  int round = 0;  ///< In a copy that was set aside with corrections: their number among those of the folder.
  bool is_of_objects = false;  ///< Whether objects models made it, whose outlines are in the folder too.

  /// Refuses to be put beside a slide that was searched with another model, other texts or other settings.
  void refuse_other_search(const SearchRecord& other) const;
  /// False if the search is known to have been of another slide.
  [[nodiscard]] bool may_be_of(const fs::path& file) const;

  static SearchRecord read(const fs::path& path);
  /// Leaves out the regions of a search of objects, which may be very many.
  static SearchRecord read_head(const fs::path& path);
  static SearchRecord from_json(const Json& json);
};

/// A list of regions in regions.json. With an `mpp`, each also has its box in microns.
Json regions_to_json(std::span<const Region> regions, double mpp);
/// Those of the list called `key`. A region that was stored without its id gets the one that its GeoJSON has.
std::vector<Region> regions_from_json(const Json& record, const char* key = "regions");

}  // namespace pathvg::regions
