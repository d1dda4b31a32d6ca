#pragma once

#include "apps/experiments/tables.h"
#include "base/core/observer.h"
#include "base/core/options.h"

namespace pathvg::commands {

struct CompareSettings {
  std::vector<std::string> run;
  std::string metrics = "Acc@0.50,Acc@0.70,Mean_iou";
  experiments::TableFormat format =
      experiments::TableFormat::text;  ///< For the command line's printing, like the next.
  bool json = false;

  void declare(OptionSet& set);
};

/// Reads the settings and the scores of runs that have been evaluated. It needs neither their checkpoints nor their
/// data.
experiments::Comparison compare_runs(const CompareSettings& settings, Observer& observer);

}  // namespace pathvg::commands
