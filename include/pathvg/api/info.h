#pragma once

#include <nlohmann/json.hpp>

#include "pathvg/core/observer.h"
#include "pathvg/grounding/spec.h"

namespace pathvg::api {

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

}  // namespace pathvg::api
