#include "ml/device/fusion.h"

#include <ATen/ops/gelu.h>

namespace pathvg::device {

Tensor activate(const Tensor& x, Activation activation) {
  if (activation == Activation::none) return x;
  return activation == Activation::relu ? x.relu() : at::gelu(x);
}

}  // namespace pathvg::device
