#pragma once

#include "grounding/models/model.h"

namespace pathvg::grounding {

/// The one target that each position of a square grid learns.
struct Assignment {
  Tensor target;     ///< [B, K]: an index into the row's targets.
  Tensor closeness;  ///< [B, K]: 1 at the position nearest that target's centre, falling as a Gaussian; 0 without one.
};

/// Gives each position the target to which it is closest, measured in that target's own size. Memory does not grow
/// with the number of targets.
Assignment assign_targets(const pipeline::Targets& targets, int64_t positions);

/// The losses of a model whose grid positions each propose a box with its own confidence. Every row is normalised by
/// itself, and depends only on the rows of its own image, so that the result does not depend on how rows are divided
/// among batches and ranks.
Losses detection_loss(const Grounding& grounding, const pipeline::Targets& targets);

}  // namespace pathvg::grounding
