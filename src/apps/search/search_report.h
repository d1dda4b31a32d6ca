#pragma once

#include "apps/search/search.h"

namespace pathvg::search {

/// Writes report.html, overlay.jpg, tissue.jpg, the heat maps, and some regions' pictures in crops/.
void write_search_pictures(const fs::path& folder, const slide::Slide& slide, const SearchResult& result);

}  // namespace pathvg::search
