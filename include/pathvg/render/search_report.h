#pragma once

#include "pathvg/search/search.h"

namespace pathvg::render {

/// Writes report.html, overlay.jpg, tissue.jpg, the heat maps, and some regions' pictures in crops/.
void write_search_pictures(const fs::path& folder, const slide::Slide& slide, const search::SearchResult& result);

}  // namespace pathvg::render
