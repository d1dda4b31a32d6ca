#pragma once

#include "pathvg/bench/measure.h"
#include "pathvg/pipeline/training_set.h"
#include "pathvg/grounding/model.h"
#include "pathvg/train/options.h"

namespace pathvg {

struct Workload {
  Model& model;
  const TrainingSet& set;  ///< Its rows are taken in turn, over and over.
  TrainOptions options;
  Runtime runtime;
  int repeats = 1;
  int batches = 1;      ///< That evaluation and training take under one reading of the clock.
  bool loading = true;  ///< Without it, they use their first batch over and over.
};

/// One of the product's ordinary paths, from image files on.
struct BenchTask {
  std::string name;
  int rows = 1;  ///< In one call.
  std::function<Measurement()> measure;
};

/// In order of rising memory, since a process's peak never falls. The workload must outlive them.
std::vector<BenchTask> bench_tasks(const Workload& workload);

}  // namespace pathvg
