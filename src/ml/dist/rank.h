#pragma once

#include <functional>

#include "base/core/failure.h"
#include "ml/dist/group.h"
#include "ml/dist/rank_info.h"

namespace pathvg::dist {

/// Runs this process as one rank: it connects to the others, does the work, gives `report` any failure, and exits.
[[noreturn]] void run_as_rank(const RankInfo& info, const std::function<void(const Group&)>& work,
                              const std::function<void(const Failure&)>& report);

}  // namespace pathvg::dist
