#pragma once

#include "ml/tensors/tensor_map.h"

// These functions rename other programs' tensors to our names. Each drops the tensors that none of our models uses, and
// passes unknown names through, so that copy_weights can refuse them.

namespace pathvg::encoders {

/// Renames DETR's tensors (the original's or Hugging Face's) or a ResNet's (torchvision's or timm's) for a
/// VisualEncoder.
TensorMap from_visual_names(const TensorMap& foreign);

/// Renames the tensors of a Hugging Face BERT, with or without a task head, for our Bert.
TensorMap from_bert_names(const TensorMap& foreign);

}  // namespace pathvg::encoders
