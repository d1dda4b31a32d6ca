#pragma once

#include <string>

#include "base/core/options.h"

namespace pathvg::tasks {

/// The settings of training that are particular to grounding. The defaults are the published recipe's.
struct GroundingOptions {
  double lr_backbone = 1e-5;
  double lr_vis_enc = 1e-5;
  double lr_bert = 1e-5;
  double lr_head_factor = 1;
  int trained_blocks = 0;
  double aug_features = 0;
  double feature_cache_gb = 4;
  bool freeze_phrase = false;
  bool freeze_prototypes = false;

  double bbox_loss_coef = 5;
  double giou_loss_coef = 2;
  double attention_loss_coef = 0;

  double working_mpp = 0;
  double aug_restain = 0;
  std::string all_text;
  std::string val_split = "auto";
  int holdout_seed = 3407;
  int batch_size_test = 8;

  void declare(OptionSet& set);
};

}  // namespace pathvg::tasks
