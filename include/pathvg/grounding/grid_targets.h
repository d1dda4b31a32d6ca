#pragma once

#include "pathvg/pipeline/batch.h"

// Where on a grid of K cells the targets lie.

namespace pathvg {

/// [rows * columns, 2]: x and y of each cell's centre, in fractions of the grid.
Tensor cell_centres(int64_t rows, int64_t columns, const at::TensorOptions& options);

/// [B, T, K] on a square grid: a Gaussian on each target's centre, a sixth of its sides wide. A row's weights sum to 1,
/// or to 0 without a target.
Tensor cell_weights(const Targets& targets, int64_t cells);

/// Kullback-Leibler, averaged over the rows. Both are [B, K].
Tensor divergence(const Tensor& wanted, const Tensor& log_given);

}  // namespace pathvg
