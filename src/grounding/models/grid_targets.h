#pragma once

#include "ml/pipeline/batch.h"

// These functions turn target boxes into training targets on a grid of K positions.

namespace pathvg::grounding {

/// [rows * columns, 2]: x and y of each grid position's centre, in fractions of the grid.
Tensor grid_centres(int64_t rows, int64_t columns, const at::TensorOptions& options);

/// Returns [B, T, K] for a square grid of K `positions`: a Gaussian around each target's centre, whose standard
/// deviations are a sixth of the box's sides. A row's weights sum to 1, or to 0 if it has no target.
Tensor target_weights(const pipeline::Targets& targets, int64_t positions);

/// The Kullback-Leibler divergence, averaged over the rows. `wanted` holds probabilities and `log_given` log
/// probabilities, both [B, K].
Tensor divergence(const Tensor& wanted, const Tensor& log_given);

}  // namespace pathvg::grounding
