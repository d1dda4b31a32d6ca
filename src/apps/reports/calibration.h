#pragma once

#include <span>

#include "apps/reports/decoding.h"

namespace pathvg::reports {

/// A slide that the model did not learn from, with its true report.
struct HeldOutSlide {
  std::vector<float> logits;
  Report truth;
};

/// Finds, for each kind of slot, the temperature at which the drafts' confidences best foretell which of their slots
/// are right. For measurements, it is the one at which the true values are likeliest.
Temperatures fit_temperatures(const Vocabulary& vocabulary, std::span<const HeldOutSlide> slides);

}  // namespace pathvg::reports
