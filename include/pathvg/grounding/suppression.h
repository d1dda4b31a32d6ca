#pragma once

#include <vector>

#include "pathvg/grounding/model.h"

namespace pathvg {

/// Non-maximum suppression in which the suppressed vote: proposals that overlap a better one add to its
/// odds and pull on its sides. boxes: [K, 4], logits: [K], both float64 on the CPU. Best first.
std::vector<Candidate> merge_proposals(const Tensor& boxes, const Tensor& logits, int count);

}  // namespace pathvg
