#pragma once

#include "base/core/observer.h"
#include "base/core/options.h"

namespace pathvg::commands {

struct ExportSettings {
  fs::path checkpoint;
  fs::path output;
  fs::path vocab;
  fs::path review;
  std::vector<std::string> slide;

  void declare(OptionSet& set);
};

/// Writes a model without its training state or its data's paths, or else a review's cases as conversations. Returns
/// the new file or folder.
fs::path export_files(const ExportSettings& settings, Observer& observer);

}  // namespace pathvg::commands
