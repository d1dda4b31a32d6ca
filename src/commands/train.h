#pragma once

#include "commands/command.h"
#include "data/splits/options.h"
#include "grounding/models/options.h"
#include "grounding/task/options.h"
#include "ml/dist/options.h"
#include "ml/pipeline/options.h"
#include "ml/train/run.h"

namespace pathvg::commands {

struct TrainSettings {
  fs::path config;
  fs::path resume;
  fs::path output_dir;
  fs::path init_from;
  fs::path vocab;
  bool keeps_global_batch = false;  ///< Whether `accumulate` is chosen to suit the number of ranks that resume a run.
  datasets::DataOptions data;
  train::TrainOptions train;
  tasks::GroundingOptions grounding;
  grounding::ModelOptions model;
  grounding::PretrainedOptions pretrained;
  pipeline::InputOptions input;
  pipeline::AugmentationOptions augmentation;
  device::RuntimeOptions runtime;
  dist::DistOptions dist;

  void declare(OptionSet& set);
};

/// The settings that were added after the first release, each with the value that does what runs did before it. Every
/// new setting that changes what is learnt needs an entry, and is then free to have the best default.
Json former_train_settings();

/// Where a run found its rows and how it divided them, from its stored settings.
datasets::DataOptions data_of_run(const Json& stored);

/// Prints the best checkpoint's path on the main rank.
Json show_training(const Call& call, const train::TrainResult& result, const dist::Group& group);

}  // namespace pathvg::commands
