#pragma once

#include <cstdint>

#include "base/core/options.h"

namespace pathvg::train {

enum class Decay : uint8_t { step, cosine };

/// The settings of the training loop. The defaults are the published recipe's.
struct TrainOptions {
  int epochs = 90;
  int max_steps = 0;
  double max_minutes = 0;
  int batch_size = 16;
  int accumulate = 1;
  int seed = 3407;

  double lr = 1e-4;
  double weight_decay = 1e-4;
  double clip_max_norm = 0.1;
  Decay schedule = Decay::step;
  int lr_drop = 60;
  int warmup_steps = 0;
  int freeze_epochs = 10;

  int val_every = 1;
  int log_every = 0;
  int checkpoint_step = 1;
  double save_minutes = 10;

  void declare(OptionSet& set);
};

}  // namespace pathvg::train
