#pragma once

#include "ml/dist/rendezvous.h"

namespace pathvg::dist {

/// A part of torchrun's store that no earlier attempt of the job has written to. The store keeps its keys when torchrun
/// restarts the ranks, and TORCHELASTIC_RESTART_COUNT cannot name the attempt, because each machine counts only its own
/// restarts (github.com/pytorch/pytorch/issues/108158). So rank 0 makes up a name, and tells it to each rank that asks.
Store store_of_this_attempt(const RankInfo& info, const Store& store);

}  // namespace pathvg::dist
