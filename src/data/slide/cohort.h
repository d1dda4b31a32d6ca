#pragma once

#include <string>
#include <vector>

#include "base/core/csv_table.h"
#include "base/core/files.h"

namespace pathvg::slide {

struct ListedSlide {
  fs::path path;
  std::string name = {};  ///< Its file's stem, lengthened by its extension and folders until no other slide shares it.
  double mpp = 0;         ///< From a manifest; 0 where it gives none.
  fs::path region = {};   ///< From a manifest: a GeoJSON file of outlines to search in.
  /// A manifest's other columns, such as patient and arm, each with its heading.
  std::vector<std::pair<std::string, std::string>> columns = {};

  /// The value in the first of those columns that has one of the names; empty if there is none.
  [[nodiscard]] std::string column(const ColumnNames& names) const;
};

/// The help text of --slide, which several commands share.
inline constexpr const char* slides_help =
    "A slide or a large image, a folder with its subfolders, or a CSV manifest; may be repeated";

/// Whether the path stands for any number of slides: it is a folder or a CSV manifest.
bool is_cohort(const fs::path& path);

/// Lists each slide once. A source is a slide, a manifest, or a folder, which is searched with its subfolders. The
/// pictures that pathvg wrote there are skipped. Refuses a folder or a manifest without any slide.
std::vector<ListedSlide> list_slides(const std::vector<fs::path>& sources);

/// The slide's own annotations in a folder, such as case.geojson or case.xml for case.svs; empty if there is none.
fs::path annotations_in(const fs::path& folder, const ListedSlide& slide);

}  // namespace pathvg::slide
