#pragma once

#include "data/labels/review.h"
#include "data/labels/slide_labels.h"

// What a review on pathvg's own page, or a viewing without one, says about a slide.

namespace pathvg::datasets {

/// What becomes of the proposals on which nobody has decided.
enum class Undecided : uint8_t {
  unknown,   ///< They are neither targets nor background.
  accepted,  ///< They are targets as they are.
  settled,   ///< The labels already say what they are.
};

/// Adds the accepted regions to the targets, and the rejected ones to `rejected`. A decision takes the place of the
/// target that its proposal, or an earlier decision on it, has become.
void add_decisions(const Review& review, Undecided undecided, Phrases& phrases, SlideLabels& labels);

/// Adds every region of a viewing that was not rejected, with the one text that says that it was looked at. A peek
/// inside an inspect is added only if it was accepted.
void add_attention(const Review& review, Phrases& phrases, SlideLabels& labels);

}  // namespace pathvg::datasets
