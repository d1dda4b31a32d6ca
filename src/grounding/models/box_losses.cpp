#include "grounding/models/box_losses.h"

#include <ATen/ATen.h>

namespace pathvg::grounding {
namespace {

constexpr double tiny = 1e-12;

Tensor first_pair(const Tensor& boxes) { return boxes.narrow(-1, 0, 2); }
Tensor second_pair(const Tensor& boxes) { return boxes.narrow(-1, 2, 2); }

/// The sides are multiplied by hand, because prod()'s gradient waits for the device to learn whether a side is zero.
Tensor area_between(const Tensor& low, const Tensor& high) {
  const Tensor sides = (high - low).clamp_min(0);
  return sides.select(-1, 0) * sides.select(-1, 1);
}

}  // namespace

Tensor to_centre_form(const Tensor& corners) {
  return at::cat({(first_pair(corners) + second_pair(corners)) / 2, second_pair(corners) - first_pair(corners)}, -1);
}

Tensor to_corners(const Tensor& centre_form) {
  const Tensor half = second_pair(centre_form) / 2;
  return at::cat({first_pair(centre_form) - half, first_pair(centre_form) + half}, -1);
}

Tensor box_l1(const Tensor& boxes, const Tensor& targets) { return to_centre_form(boxes - targets).abs().sum(-1); }

Tensor box_iou(const Tensor& boxes, const Tensor& targets) {
  const Tensor shared = area_between(at::maximum(first_pair(boxes), first_pair(targets)),
                                     at::minimum(second_pair(boxes), second_pair(targets)));
  const Tensor both =
      area_between(first_pair(boxes), second_pair(boxes)) + area_between(first_pair(targets), second_pair(targets));
  return shared / (both - shared).clamp_min(tiny);
}

Tensor giou_loss(const Tensor& boxes, const Tensor& targets) {
  const Tensor shared = area_between(at::maximum(first_pair(boxes), first_pair(targets)),
                                     at::minimum(second_pair(boxes), second_pair(targets)));
  const Tensor hull = area_between(at::minimum(first_pair(boxes), first_pair(targets)),
                                   at::maximum(second_pair(boxes), second_pair(targets)));
  const Tensor either = area_between(first_pair(boxes), second_pair(boxes)) +
                        area_between(first_pair(targets), second_pair(targets)) - shared;
  return 1 - shared / either.clamp_min(tiny) + (hull - either) / hull.clamp_min(tiny);
}

}  // namespace pathvg::grounding
