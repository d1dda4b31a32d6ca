#pragma once

#include "pathvg/device/runtime.h"
#include "pathvg/dist/group.h"

namespace pathvg::dist {

/// Chooses this rank's device and its share of the cores, and connects the group over that device.
device::Runtime choose_rank_runtime(const device::RuntimeOptions& options, const Group& group);

}  // namespace pathvg::dist
