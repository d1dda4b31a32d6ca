#pragma once

#include <nlohmann/json.hpp>

#include "pathvg/pipeline/training_set.h"
#include "pathvg/dist/group.h"
#include "pathvg/device/runtime.h"
#include "pathvg/train/options.h"
#include "pathvg/train/run_folder.h"

namespace pathvg {

/// What every rank brings to a run.
struct TrainingJob {
  Model& model;
  const TrainingSet& set;
  const Split& validation;  ///< May have no rows.
  TrainOptions options;
  Runtime runtime;
  Group group;
};

/// What only the main rank has.
struct RunRecord {
  RunFolder folder;
  Json config;
  SavedTraining start;  ///< For a new run, step 0 and no tensors.
  /// Called at the start, after each validation, and with the first row of metrics after an epoch has ended.
  std::function<void()> on_progress = [] {};
};

/// Trains to the end, on one rank or many. After a stop signal it saves, and throws Stopped on every rank.
/// `record` is null on all ranks but the main one.
void train(const TrainingJob& job, RunRecord* record);

}  // namespace pathvg
