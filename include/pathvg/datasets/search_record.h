#pragma once

#include <string>
#include <vector>

#include "pathvg/slide/geojson.h"

namespace pathvg::datasets {

/// What a search's regions.json says, as far as import and score need it.
struct SearchRecord {
  fs::path slide;
  Size size;
  Box bounds;
  double mpp = 0;         ///< 0 where the slide's scale is unknown.
  double tissue_mm2 = 0;  ///< Also 0 in that case.
  bool is_complete = true;
  std::vector<std::string> texts = {};
  std::vector<slide::Outline> outlines = {};  ///< Only their inside was searched; empty for the whole slide.
  std::vector<slide::Region> regions = {};    ///< Best first.
  std::string geojson_sha256 = {};            ///< Of regions.geojson as the search wrote it.

  static SearchRecord read(const fs::path& path);
};

/// Parses the list that regions.json has under "regions".
std::vector<slide::Region> regions_from_json(const Json& list);

}  // namespace pathvg::datasets
