#pragma once

#include <functional>

#include "ml/dist/group.h"
#include "ml/dist/options.h"

namespace pathvg::dist {

/// Runs `work` on every rank: here alone, in child processes, or as one of the ranks that torchrun or srun
/// started, in which case the process ends with the work. An error on any rank ends all, and is reported once.
/// Children are forked, so nothing may have started a thread or touched a GPU before.
void run_ranks(const DistOptions& options, const std::function<void(const Group&)>& work);

}  // namespace pathvg::dist
