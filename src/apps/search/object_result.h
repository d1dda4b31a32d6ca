#pragma once

#include <nlohmann/json.hpp>

#include "apps/search/object_files.h"
#include "apps/search/options.h"
#include "apps/search/slide_outcome.h"

namespace pathvg::search {

using ObjectVisitor = std::function<void(const ListedObjects&)>;

/// A search of objects on one slide, before any review.
struct ObjectResult {
  ObjectSlide slide;
  objects::Findings findings = {};
  /// What regions.json says, apart from the counts and the regions.
  Json record = {};

  /// Finds the scale, the outlines and the tissue, and begins the record.
  static ObjectResult begin(const slide::Slide& slide, const SearchOptions& options,
                            std::span<const std::string> texts);
  /// The result of a finished folder again. The tissue is found anew.
  static ObjectResult read(const slide::Slide& slide, const fs::path& folder, Json record);

  /// Counts, follows the review of `folder` if that is not empty, and fills in the outcome, which comes with its name.
  /// Writes the files into `staging` if that is not empty; with `kept_geojson`, the checksum to record, all but that
  /// one.
  void publish(const slide::Slide& opened, const fs::path& folder, const fs::path& staging,
               const std::string& kept_geojson, SlideOutcome& outcome, const ObjectVisitor& visit) &&;
};

}  // namespace pathvg::search
