#pragma once

#include <vector>

#include "base/core/observer.h"
#include "grounding/models/options.h"

namespace pathvg::commands {

struct FetchRefpathSettings {
  fs::path output_dir = "data/RefPath";

  void declare(OptionSet& set);
};

/// Returns the data set's folder.
fs::path fetch_refpath(const FetchRefpathSettings& settings, Observer& observer);

struct FetchWeightsSettings {
  fs::path config;  ///< Only resolve_fetch_weights_settings reads this.
  std::string backbone = grounding::ModelOptions().backbone;
  grounding::PretrainedOptions pretrained;

  void declare(OptionSet& set);
};

FetchWeightsSettings resolve_fetch_weights_settings(const Json& flags);

/// Puts the pretrained encoders into the hub's cache, and returns their files.
std::vector<fs::path> fetch_weights(const FetchWeightsSettings& settings, Observer& observer);

}  // namespace pathvg::commands
