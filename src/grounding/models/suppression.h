#pragma once

#include <vector>

#include "grounding/models/model.h"

namespace pathvg::grounding {

/// Non-maximum suppression for per-position confidences. A proposal that overlaps a better one, lies inside it or
/// encloses it is dropped; those that nearly coincide with it refine its box. boxes: [K, 4], confidences: [K], both
/// float64 on the CPU. Returns from 1 to `count` boxes, best first.
std::vector<Candidate> suppress_duplicates(const Tensor& boxes, const Tensor& confidences, int count);

/// The same for softmax scoring. A proposal that overlaps a better one joins its group. A group's box is the
/// mean of its members' boxes, weighted by their odds, and its odds are their sum. boxes: [K, 4], logits: [K], both
/// float64 on the CPU. Returns up to `count` groups, best first.
std::vector<Candidate> merge_proposals(const Tensor& boxes, const Tensor& logits, int count);

}  // namespace pathvg::grounding
