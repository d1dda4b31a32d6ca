#pragma once

#include "apps/ask/inquiry.h"
#include "data/slide/slide.h"

// All that is sent to the servers. None of it names the slide or the patient, and the only pictures are crops of
// tissue.

namespace pathvg::ask {

Json perceptor_messages(const Inquiry& inquiry, const Evidence& crop);

struct Situation {
  const Allowed& allowed;
  const std::vector<std::string>& known_texts;
  slide::Window bounds;
  int crops_left = 0;
  int steps_left = 0;
};

/// Shows the executor all the evidence so far.
Json executor_messages(const Inquiry& inquiry, const Situation& situation);

}  // namespace pathvg::ask
