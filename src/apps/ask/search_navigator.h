#pragma once

#include "apps/ask/navigator.h"
#include "apps/search/options.h"
#include "apps/search/search_model.h"

namespace pathvg::ask {

struct NavigatorSettings {
  search::SearchModelSource model;
  search::SearchOptions search;  ///< Only the part that chooses the tiles is used.
  device::RuntimeOptions runtime;
  fs::path features;
  double features_gb = 20;
  int max_crops = 0;
};

/// A navigator that searches with a checkpoint or an encoder. It keeps each slide's features on disk, so that a slide
/// is encoded once for all its questions.
std::unique_ptr<Navigator> search_navigator(const NavigatorSettings& settings);

}  // namespace pathvg::ask
