#pragma once

#include "apps/search/object_listing.h"
#include "base/output/table.h"

namespace pathvg::search {

/// A slide's objects with their listing, as the rows of its files. Several threads may use it at once.
struct ListedObjects {
  /// The columns of regions.csv.
  static std::vector<Column> columns();

  /// With its sentence as its text. Only `with_outline` does it have more than its box.
  [[nodiscard]] Region region(size_t row, bool with_outline) const;
  [[nodiscard]] std::vector<Json> cells(size_t row) const;

  /// `head` has the other keys of regions.json.
  void write_record(const fs::path& path, const Json& head) const;
  void write_geojson(const fs::path& path) const;
  /// regions.csv and, in a build with Apache Arrow, regions.parquet.
  void write_tables(const fs::path& folder) const;

  const std::string& slide_name;
  const ObjectSlide& slide;
  const objects::Findings& findings;
  const Listing& listing;
};

}  // namespace pathvg::search
