#pragma once

#include <memory>
#include <vector>

#include "data/metrics/results.h"
#include "data/splits/options.h"
#include "grounding/models/options.h"
#include "ml/device/options.h"
#include "ml/dist/group.h"
#include "ml/dist/options.h"

namespace pathvg::experiments {

struct EvalSettings {
  fs::path checkpoint;
  fs::path predictions;
  fs::path config;
  fs::path output_dir;
  fs::path compare;
  std::vector<std::string> by;
  int batch_size = 0;
  bool text_alone = false;
  grounding::LoadOptions load;
  datasets::DataOptions data;
  std::optional<datasets::DataOptions> trained_on;  ///< Where the checkpoint says that its training rows are.
  device::RuntimeOptions runtime{.precision = device::Precision::fp32};
  dist::DistOptions dist;

  void declare(OptionSet& set);
};

struct EvalResult {
  std::vector<metrics::SplitResult> splits;
  std::shared_ptr<const std::vector<datasets::Split>> rows;  ///< What `splits` point into.
};

/// Scores a checkpoint, or a file of predictions, and writes nothing. Only the main rank's result is filled in.
EvalResult evaluate(const EvalSettings& settings, const dist::Group& group = {});

/// The contents of eval_results.json.
Json evaluation_to_json(const EvalSettings& settings, const EvalResult& result);

/// Writes the predictions, eval_results.json and the report into the output folder, if the settings name one.
void write_evaluation(const EvalSettings& settings, const EvalResult& result);

}  // namespace pathvg::experiments
