#pragma once

#include <string>
#include <vector>

#include "apps/search/options.h"
#include "apps/search/slide_outcome.h"
#include "base/core/observer.h"
#include "ml/device/options.h"
#include "ml/dist/group.h"
#include "ml/dist/options.h"

namespace pathvg::commands {

struct SearchSettings {
  fs::path checkpoint;
  std::string encoder;
  std::vector<std::string> slide;
  std::vector<std::string> text;
  fs::path output_dir;  ///< If it is empty, nothing is written.
  fs::path config;      ///< Only resolve_search_settings reads this.
  fs::path data_root = ".";
  fs::path features;
  double features_gb = 20;
  int batch_size = 0;
  int imsize = 0;
  search::SearchOptions search;
  device::RuntimeOptions runtime;
  dist::DistOptions dist;  ///< For run_ranks. The command itself works with the group that it is given.

  void declare(OptionSet& set);
};

struct SearchOutcome {
  bool is_folder = false;                    ///< Whether a cohort was searched, so that each slide has a subfolder.
  std::vector<search::SlideOutcome> slides;  ///< A slide that fails stops no other, and is listed with its error.
  std::vector<std::string> texts = {};       ///< What was searched for.
};

SearchSettings resolve_search_settings(const Json& flags);

/// Finds and ranks the regions that the texts describe. Every rank of the group calls it, and gets the whole outcome.
SearchOutcome search_slides(const SearchSettings& settings, Observer& observer, const dist::Group& group = {});

}  // namespace pathvg::commands
