#pragma once

#include <string>

#include "pathvg/datasets/options.h"
#include "pathvg/datasets/split.h"

namespace pathvg {

/// Moves about `share` of the groups (or images, for rows without one) out of `train`. Rows joined by an
/// image or a group stay together.
Split hold_out(Split& train, uint64_t seed, double share = 0.05);

/// The number of parts that hold_out could tell apart.
size_t count_independent(const Split& split);

/// The rows to choose the best checkpoint on, with their images located. `choice` is a split's name,
/// "none", or "auto": the set's own val if it shares nothing with a test split, else a hold-out.
Split choose_validation(Split& train, const DataOptions& data, const std::string& choice, uint64_t seed);

}  // namespace pathvg
