#pragma once

#include "data/labels/review.h"
#include "data/objects/corrections.h"

namespace pathvg::datasets {

/// What a review of one region at a time said about an object, whichever of its sentences it was shown under.
struct ObjectDecision {
  Decision decision;
  bool changes_text = false;
};

/// By the objects' numbers. Of a decision and a click on the same object, the later one stands.
std::map<size_t, ObjectDecision> decisions_on_objects(const Review& review, const objects::Findings& findings,
                                                      const objects::Corrections& clicks);

}  // namespace pathvg::datasets
