#pragma once

#include "ml/tensors/tensor_map.h"

// Boxes are [..., 4] corners; the losses are [...].

namespace pathvg::grounding {

/// Converts corners to centre x, centre y, width and height.
Tensor to_centre_form(const Tensor& corners);
Tensor to_corners(const Tensor& centre_form);

/// The L1 distance, summed over the four numbers of the centre form.
Tensor box_l1(const Tensor& boxes, const Tensor& targets);

Tensor box_iou(const Tensor& boxes, const Tensor& targets);

/// 1 - generalised IoU.
Tensor giou_loss(const Tensor& boxes, const Tensor& targets);

}  // namespace pathvg::grounding
