#pragma once

#include <string>

#include "pathvg/core/options.h"

namespace pathvg {

/// The defaults are the published recipe.
struct TrainOptions {
  int epochs = 90;
  int max_steps = 0;
  int batch_size = 16;
  int accumulate = 1;
  int seed = 3407;

  double lr = 1e-4;
  double lr_backbone = 1e-5;
  double lr_vis_enc = 1e-5;
  double lr_bert = 1e-5;
  double weight_decay = 1e-4;
  double clip_max_norm = 0.1;
  std::string schedule = "step";
  int lr_drop = 60;
  int warmup_steps = 0;
  int freeze_epochs = 10;
  bool freeze_phrase = false;
  bool freeze_prototypes = false;
  double bbox_loss_coef = 5;
  double giou_loss_coef = 2;
  double attention_loss_coef = 0;

  std::string val_split = "auto";
  int val_every = 1;
  int batch_size_test = 8;
  int log_every = 50;
  int checkpoint_step = 1;
  double save_minutes = 10;

  void declare(OptionSet& set);
};

}  // namespace pathvg
