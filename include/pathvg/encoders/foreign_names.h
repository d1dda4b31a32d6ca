#pragma once

#include "pathvg/tensors/tensor_map.h"

// What other programs call our tensors. Each from_ function drops what the source
// holds but no model uses, and passes unknown names through, for copy_weights to refuse.

namespace pathvg {

/// From a checkpoint of the released PathVG code, to a whole transcp model's names.
TensorMap from_released_names(const TensorMap& foreign);

/// The way back, for a transcp model. The tensors that the released code holds but never uses are zeros.
TensorMap to_released_names(const TensorMap& ours);

/// From DETR (its own or transformers') or a ResNet (torchvision's or timm's), to a VisualEncoder's.
TensorMap from_visual_names(const TensorMap& foreign);

/// From transformers' BERT, with or without a head, to a Bert's.
TensorMap from_bert_names(const TensorMap& foreign);

}  // namespace pathvg
