#pragma once

#include "ml/train/run.h"

namespace pathvg::train {

/// What only the main rank has.
struct MainRank {
  RunFolder& folder;
  LogFile& log;
  SavedTraining start;          ///< For a new run, step 0 and no tensors.
  bool has_new_length = false;  ///< Whether the checkpoint says that the run ends at another step than it now does.
};

/// Runs the training loop, which is the same for one rank and for many. `main` is null on all but the main rank.
/// Returns the number of steps that the run has made in all.
int64_t run_training_loop(const TrainingJob& job, const dist::Group& group, MainRank* main);

}  // namespace pathvg::train
