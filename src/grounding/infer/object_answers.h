#pragma once

#include "grounding/outlining/finder.h"
#include "pathvg/infer/predictor.h"

namespace pathvg::infer {

/// An objects model's answer to each query, which is a taught text or a sentence. `mpp` is the image's scale, or 0.
/// With a `count`, each has at most that many objects.
std::vector<Prediction> answer_with_objects(const outlining::ObjectFinder& finder, const slide::Slide& image,
                                            double mpp, const std::vector<Query>& queries, std::optional<int> count);

}  // namespace pathvg::infer
