#pragma once

#include <functional>

#include "pathvg/core/failure.h"
#include "pathvg/dist/group.h"
#include "rank_info.h"

namespace pathvg::dist {

/// Runs this process as one rank: it connects to the others, does the work, gives `report` any failure, and exits.
[[noreturn]] void run_as_rank(const RankInfo& info, const std::function<void(const Group&)>& work,
                              const std::function<void(const Failure&)>& report);

}  // namespace pathvg::dist
