#pragma once

#include <optional>

#include "data/regions/search_record.h"

namespace pathvg::regions {

inline constexpr const char* record_name = "regions.json";
inline constexpr const char* geojson_name = "regions.geojson";
inline constexpr const char* review_name = "review.jsonl";
inline constexpr const char* cohort_summary_name = "summary.json";

/// A file of annotations, and the record of the search that it corrects, if there is one.
struct Corrections {
  fs::path geojson;
  fs::path record = {};

  /// Finds the record that a search keeps beside its GeoJSON file, and beside each one that it set aside.
  static Corrections of(const fs::path& geojson);
  /// Whether the file is still as the search wrote it.
  [[nodiscard]] bool is_untouched() const;
};

/// The folder of one slide's search: its regions, and the corrections that people made to them.
struct RegionFolder {
  fs::path path;

  [[nodiscard]] bool holds_search() const { return fs::exists(path / record_name); }
  [[nodiscard]] SearchRecord record() const { return SearchRecord::read(path / record_name); }
  /// The GeoJSON files that were set aside, oldest first, and then the present one.
  [[nodiscard]] std::vector<Corrections> corrections() const;
  /// Keeps a copy of the GeoJSON file, and of the record from which import learns which regions were deleted there.
  [[nodiscard]] fs::path set_geojson_aside() const;
};

/// A line of a cohort's summary. The slide's own folder has its name.
struct SearchedSlide {
  fs::path slide;
  std::string name;
  std::string status;      ///< found, no_match, no_tissue or failed.
  std::string error = {};  ///< Why the slide failed, or why its answer is incomplete. Empty if it is whole.
  std::vector<std::pair<std::string, std::string>> columns = {};  ///< A manifest's other columns, with their headings.
};

std::vector<SearchedSlide> read_cohort_summary(const fs::path& folder);

}  // namespace pathvg::regions
