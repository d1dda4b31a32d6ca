#pragma once

#include "apps/search/object_listing.h"
#include "apps/search/search.h"

namespace pathvg::search {

/// Makes a search's regions and counts follow the decisions in its folder's review.jsonl. A rejected region goes, an
/// accepted one takes the reviewer's box and text, and the others stay. Each tally keeps the model's own count.
void apply_review(const fs::path& folder, const slide::Slide& slide, SearchResult& result);

struct ReviewedObjects {
  objects::Findings findings;
  Listing listing;
};

/// Changes whenever the folder's review does. Empty if it has none.
std::string digest_of_review(const fs::path& folder);

/// The same for a search of objects, with its clicks and what was learnt from them, and whose model's listing is `own`.
/// Nothing if the folder has no review.
std::optional<ReviewedObjects> review_objects(const fs::path& folder, const slide::Slide& opened,
                                              const objects::Findings& findings, const Listing& own,
                                              const ObjectSlide& slide);

}  // namespace pathvg::search
