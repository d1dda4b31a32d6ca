#pragma once

#include "data/slide/for_each_slide.h"
#include "ml/device/runtime.h"
#include "ml/dist/group.h"

namespace pathvg::dist {

/// Chooses this rank's device and its share of the cores, and connects the group over that device.
device::Runtime choose_rank_runtime(const device::RuntimeOptions& options, const Group& group);

/// The group must outlive the turns.
slide::Turns turns_of(const Group& group);

}  // namespace pathvg::dist
