#pragma once

#include "ml/nn/packed_module.h"

namespace pathvg::nn {

enum class Norm : uint8_t {
  frozen_batch,  ///< Batch norm with pretrained statistics, scale and shift, none of which is trained.
  group,
  batch,  ///< Learns its statistics in training. Afterwards no pixel's answer depends on the rest of the tile.
};

struct ConvShape {
  int64_t in = 0;
  int64_t out = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
};

/// A convolution and its norm. A frozen norm is folded into the weights, which saves a pass over the image.
class ConvNormImpl : public PackedModule {
 public:
  ConvNormImpl(ConvShape shape, Norm norm);

  /// x: [B, in, H, W], channels last. Returns [B, out, H / stride, W / stride].
  Tensor forward(const Tensor& x) { return run(x, {}, device::Activation::none); }
  /// Returns relu(forward(x) + residual). `residual` is optional, has the result's shape, and may be overwritten.
  Tensor forward_relu(const Tensor& x, const Tensor& residual = {}) {
    return run(x, residual, device::Activation::relu);
  }

 private:
  Tensor run(const Tensor& input, const Tensor& residual, device::Activation activation);
  [[nodiscard]] device::Weights folded(at::ScalarType type) const;

  ConvShape shape_;
  Norm norm_;
  Tensor weight_;
  Tensor scale_;
  Tensor shift_;
  Tensor mean_;
  Tensor variance_;
};
TORCH_MODULE(ConvNorm);

}  // namespace pathvg::nn
