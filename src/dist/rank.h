#pragma once

#include <functional>

#include "pathvg/core/failure.h"
#include "pathvg/dist/group.h"
#include "rank_info.h"

namespace pathvg {

/// A rank's whole life: it meets the others, works, and ends the process, after giving `report` any failure.
[[noreturn]] void live_as_rank(const Seat& seat, const std::function<void(const Group&)>& work,
                               const std::function<void(const Failure&)>& report);

}  // namespace pathvg
