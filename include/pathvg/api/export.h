#pragma once

#include "pathvg/core/observer.h"
#include "pathvg/core/options.h"

namespace pathvg::api {

struct ExportSettings {
  fs::path checkpoint;
  fs::path output;
  fs::path vocab;

  void declare(OptionSet& set);
};

/// Writes a model without its training state or its data's paths, and returns the new file's path.
fs::path export_model(const ExportSettings& settings, Observer& observer);

}  // namespace pathvg::api
