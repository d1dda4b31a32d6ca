#include "ml/train/options.h"

namespace pathvg::train {

void TrainOptions::declare(OptionSet& set) {
  set.begin_group("Training");
  // The next five are incidental because a resumed run checks the total steps and the global batch that they give, and
  // not their own values.
  set.add("epochs", &epochs, "Passes over the training split; 0 is as many as max_steps or max_minutes needs")
      .incidental();
  set.add("max_steps", &max_steps, "End after this many steps, if the epochs have not ended first; 0 is no limit")
      .incidental();
  set.add("max_minutes", &max_minutes,
          "End after this many minutes of training if the steps would take longer, with the learning rates falling to "
          "match; 0 is no limit")
      .incidental();
  set.add("batch_size", &batch_size, "Rows that each process takes at once").range(1, 65536).incidental();
  set.add("accumulate", &accumulate, "Batches whose gradients are added up for one step").range(1, 65536).incidental();
  set.add("seed", &seed, "Random seed for the first weights, the order of rows, augmentation and dropout");

  set.begin_group("Optimiser");
  set.add("lr", &lr, "Learning rate of every part that has no rate of its own");
  set.add("weight_decay", &weight_decay, "Weight decay of the AdamW optimiser");
  set.add("clip_max_norm", &clip_max_norm, "Scale the gradient down to at most this norm; 0 does not clip");
  set.add("schedule", &schedule, {"step", "cosine"}, "How the learning rates fall during the run");
  set.add("lr_drop", &lr_drop, "With the step schedule, the rates drop to a tenth after this many epochs");
  set.add("warmup_steps", &warmup_steps, "Steps over which the learning rates rise from 0");
  set.add("freeze_epochs", &freeze_epochs, "Epochs before the backbone starts to learn");

  set.begin_group("Logging and saving");
  set.add("val_every", &val_every, "Epochs between validations").range(1);
  set.add("log_every", &log_every,
          "Steps between rows of metrics.jsonl; 0 is 50, or fewer so that a short run still gets 50 rows")
      .incidental();
  set.add("checkpoint_step", &checkpoint_step, "Epochs between saves of checkpoint_last").range(1).incidental();
  set.add("save_minutes", &save_minutes, "Also save checkpoint_last whenever this many minutes have passed")
      .incidental();
}

}  // namespace pathvg::train
