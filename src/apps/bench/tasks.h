#pragma once

#include "apps/bench/measure.h"
#include "grounding/models/model.h"
#include "grounding/task/options.h"
#include "ml/pipeline/training_set.h"
#include "ml/train/options.h"

namespace pathvg::bench {

struct Workload {
  grounding::Model& model;
  const pipeline::TrainingSet& set;  ///< Its rows are taken in turn, over and over.
  train::TrainOptions options;
  tasks::GroundingOptions grounding;
  device::Runtime runtime;
  int repeats = 1;
  int batches = 1;      ///< How many batches of evaluation or training are timed together.
  bool loading = true;  ///< If false, evaluation and training reuse their first batch.
};

/// One of pathvg's ordinary jobs, to be timed from the reading of image files onwards.
struct BenchTask {
  std::string name;
  int rows = 1;  ///< How many rows one call handles.
  std::function<Measurement()> measure;
};

/// Returns the tasks in order of rising memory use, because a process's peak memory never falls. The workload must
/// outlive them.
std::vector<BenchTask> bench_tasks(const Workload& workload);

}  // namespace pathvg::bench
