#pragma once

#include "data/splits/options.h"
#include "grounding/models/options.h"
#include "grounding/task/options.h"
#include "ml/dist/options.h"
#include "ml/pipeline/options.h"
#include "ml/train/run.h"

namespace pathvg::commands {

struct TrainSettings {
  fs::path config;  ///< Only resolve_train_settings reads this and `resume`.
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
  dist::DistOptions dist;  ///< For run_ranks. The command itself works with the group that it is given.

  void declare(OptionSet& set);
};

/// Merges the flags with their config, and with the run that `resume` names or the architecture that `init_from` has.
TrainSettings resolve_train_settings(const Json& flags);

/// Trains a grounding model, or goes on with the run in the output folder. Every rank of the group calls it.
train::TrainResult train_model(TrainSettings settings, Observer& observer, const dist::Group& group = {});

/// The same with the caller's own log, so that train.log also gets what is logged before and after the call.
train::TrainResult train_model(TrainSettings settings, LogFile& log, const dist::Group& group);

}  // namespace pathvg::commands
