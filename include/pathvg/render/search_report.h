#pragma once

#include "pathvg/search/search.h"

namespace pathvg {

/// Writes report.html, tissue.jpg, heat.jpg and the best regions' pictures in crops/.
void write_search_pictures(const fs::path& folder, const Slide& slide, const SearchResult& result);

}  // namespace pathvg
