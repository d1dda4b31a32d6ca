#pragma once

#include "data/labels/review.h"

namespace pathvg::review {

/// Writes a slide's accepted regions as a case of Pathology-CoT: conversation.json, its pictures, and review.json,
/// which says which of its texts a model drafted. Returns the number of regions. If none is accepted any more, it
/// deletes the case that it wrote earlier.
size_t write_conversation(const datasets::Review& review, const fs::path& folder);

}  // namespace pathvg::review
