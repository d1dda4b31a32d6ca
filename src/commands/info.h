#pragma once

#include <nlohmann/json.hpp>

#include "base/core/observer.h"
#include "commands/output.h"
#include "grounding/models/spec.h"
#include "ml/tiles/feature_file.h"

namespace pathvg::commands {

struct InfoSettings {
  fs::path checkpoint;
  fs::path vocab;
  bool json = false;  ///< For the command line's printing.

  void declare(OptionSet& set);
};

struct ModelInfo {
  fs::path checkpoint;
  grounding::ModelSpec spec;
  Json config;  ///< The settings of the run that made it.

  [[nodiscard]] Json to_json() const;
  [[nodiscard]] std::string to_text() const;
};

/// Reads what a checkpoint says of itself, without loading its weights.
ModelInfo describe_checkpoint(const InfoSettings& settings, Observer& observer);

struct FeaturesInfo {
  fs::path file;
  tiles::FeatureFileInfo contents;

  [[nodiscard]] Json to_json() const;
  [[nodiscard]] std::string to_text() const;
};

/// Reads the whole of a feature file, and so finds any fault in it.
FeaturesInfo describe_features(const InfoSettings& settings, Observer& observer);

/// Describes whatever the settings name: features, a model of boxes, or a model of reports.
Output describe(const InfoSettings& settings, Observer& observer);

}  // namespace pathvg::commands
