#pragma once

#include "data/labels/proposals.h"

namespace pathvg::review {

inline constexpr const char* review_lock = ".review-lock";

/// `lock` is on the folder's review_lock. Refuses if another review has any of the slides open.
void take_review_lock(FileLock& lock, const fs::path& folder, const std::vector<datasets::ProposalFolder>& slides);

}  // namespace pathvg::review
