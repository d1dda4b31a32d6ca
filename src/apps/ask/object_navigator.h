#pragma once

#include "apps/ask/search_navigator.h"

namespace pathvg::ask {

/// A navigator for an objects model. It runs the model once on each slide, and counts sentences as a search does.
std::unique_ptr<Navigator> object_navigator(const NavigatorSettings& settings);

}  // namespace pathvg::ask
