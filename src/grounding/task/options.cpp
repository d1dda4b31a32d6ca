#include "grounding/task/options.h"

namespace pathvg::tasks {

void GroundingOptions::declare(OptionSet& set) {
  set.begin_group("Parts of the model");
  set.add("lr_backbone", &lr_backbone, "Learning rate of the backbone; 0 freezes it");
  set.add("lr_vis_enc", &lr_vis_enc,
          "Learning rate of the transformer over the image, and its input projection; 0 freezes them");
  set.add("lr_bert", &lr_bert, "Learning rate of the text encoder; 0 freezes it");
  set.add("lr_head_factor", &lr_head_factor,
          "For dense: the convolutions that give boxes and confidences learn at this many times --lr");
  set.add("trained_blocks", &trained_blocks,
          "For a vision transformer: this many of its last blocks learn, at --lr_backbone; 0 leaves it frozen")
      .range(0, 64);
  set.add("aug_features", &aug_features,
          "For a vision transformer: drop this fraction of its feature channels and half as many of the patches, and "
          "shift the channels at random")
      .range(0, 0.9);
  set.add("feature_cache_gb", &feature_cache_gb,
          "For a frozen vision transformer: its features are computed only once if each process can keep them in this "
          "much memory, and the augmentation only flips and turns")
      .range(0, 1e4);
  set.add("freeze_phrase", &freeze_phrase,
          "For transcp: leave the GRU that sums up the text untrained, as the released code does");
  set.add("freeze_prototypes", &freeze_prototypes, "For transcp: do not update the bank of prototypes");

  set.begin_group("Losses");
  set.add("bbox_loss_coef", &bbox_loss_coef, "Weight of the L1 loss on the box");
  set.add("giou_loss_coef", &giou_loss_coef, "Weight of the generalised IoU loss on the box");
  set.add("attention_loss_coef", &attention_loss_coef,
          "For transcp and pknet: weight of a loss that draws the model's attention to the box");

  set.begin_group("Objects");
  set.add("working_mpp", &working_mpp,
          "For objects: the microns per pixel at which it reads; 0 chooses them from the sizes of the labels")
      .range(0, 100);
  set.add("aug_restain", &aug_restain,
          "For objects: the fraction of H&E crops that are restained as by another laboratory, or one in four of them "
          "as immunohistochemistry")
      .range(0, 1);
  set.add("all_text", &all_text,
          "For objects: a text that means all its objects whatever their class, such as Nucleus");

  set.begin_group("Validation");
  set.add("val_split", &val_split,
          "The split that chooses the best checkpoint, or none; auto is val if it shares no image with a test split, "
          "and otherwise 5% of the training images")
      .incidental();
  set.add("holdout_seed", &holdout_seed,
          "Chooses the training images that are held out, where there is no val split; --seed does not")
      .incidental();
  set.add("batch_size_test", &batch_size_test, "Rows that each process takes at once in validation")
      .range(1, 65536)
      .incidental();
}

}  // namespace pathvg::tasks
