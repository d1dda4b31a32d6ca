#pragma once

#include "pathvg/search/search.h"

namespace pathvg::render {

/// Writes report.html, tissue.jpg, heat.jpg and the best regions' pictures in crops/.
void write_search_pictures(const fs::path& folder, const slide::Slide& slide, const search::SearchResult& result);

}  // namespace pathvg::render
