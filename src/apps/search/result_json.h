#pragma once

#include "apps/search/search.h"

// A search's result as regions.json holds it.

namespace pathvg::search {

/// Without the keys that describe the run and the review, which SlideJob and ResultFolder add.
Json search_to_json(const slide::Slide& slide, const SearchResult& result);

/// The model's result again, without its tiles. The tissue is found anew, with the search's settings.
SearchResult search_from_json(const slide::Slide& slide, const Json& json);

}  // namespace pathvg::search
