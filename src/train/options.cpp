#include "pathvg/train/options.h"

namespace pathvg {

void TrainOptions::declare(OptionSet& set) {
  set.begin_group("Training");
  // A resumed run compares the steps in all and the global batch, not these four.
  set.add("epochs", &epochs, "Passes over the training split; 0 is as many as max_steps needs").incidental();
  set.add("max_steps", &max_steps, "End after this many updates, if the epochs have not ended first; 0 is no limit")
      .incidental();
  set.add("batch_size", &batch_size, "Rows that each rank takes at once").range(1, 65536).incidental();
  set.add("accumulate", &accumulate, "Batches whose gradients make one update").range(1, 65536).incidental();
  set.add("seed", &seed, "Of the first weights, the order, augmentation and dropout");

  set.begin_group("Optimiser");
  set.add("lr", &lr, "Learning rate of all but the three encoders");
  set.add("lr_backbone", &lr_backbone, "Of the ResNet; 0 freezes it, as for the next two");
  set.add("lr_vis_enc", &lr_vis_enc, "Of the visual transformer and its input projection");
  set.add("lr_bert", &lr_bert, "Of the text encoder");
  set.add("weight_decay", &weight_decay, "AdamW's");
  set.add("clip_max_norm", &clip_max_norm, "Largest norm of the gradient; 0 does not clip");
  set.add("schedule", &schedule, "How the rates fall").choices({"step", "cosine"});
  set.add("lr_drop", &lr_drop, "step: the rates are a tenth after this many epochs");
  set.add("warmup_steps", &warmup_steps, "Updates over which the rates rise from 0");
  set.add("freeze_epochs", &freeze_epochs, "Epochs before the ResNet starts to learn");
  set.add("freeze_phrase", &freeze_phrase, "transcp: leave the phrase GRU untrained, as the released code does");
  set.add("freeze_prototypes", &freeze_prototypes, "transcp: hold the prototype bank still");
  set.add("bbox_loss_coef", &bbox_loss_coef, "Weight of the L1 loss");
  set.add("giou_loss_coef", &giou_loss_coef, "Weight of the GIoU loss");
  set.add("attention_loss_coef", &attention_loss_coef,
          "Weight of a loss that draws a regression token's attention to the box");

  set.begin_group("Validation and checkpoints");
  set.add("val_split", &val_split,
          "A split's name or path; none; or auto: val if it shares no image with a test split, else 5% of the training "
          "images")
      .incidental();
  set.add("val_every", &val_every, "Epochs between validations").range(1);
  set.add("batch_size_test", &batch_size_test, "Rows that each rank validates at once").range(1, 65536).incidental();
  set.add("log_every", &log_every, "Updates between rows of metrics.jsonl").range(1).incidental();
  set.add("checkpoint_step", &checkpoint_step, "Epochs between saves of checkpoint_last").range(1).incidental();
  set.add("save_minutes", &save_minutes, "Also save it whenever this long has passed").incidental();
}

}  // namespace pathvg
