#pragma once

#include "apps/search/search.h"

namespace pathvg::search {

/// Makes a search's regions and counts follow the decisions in its folder's review.jsonl. A rejected region goes, an
/// accepted one takes the reviewer's box and text, and the others stay. Each tally keeps the model's own count.
void apply_review(const fs::path& folder, const slide::Slide& slide, SearchResult& result);

}  // namespace pathvg::search
