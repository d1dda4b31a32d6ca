#pragma once

#include "ml/nn/packed_module.h"

namespace pathvg::nn {

enum class Bias : uint8_t { random, zero, none };

/// Computes at::linear in the type of `x`, by the fastest way that needs no packed copy of the weights. x: [..., in],
/// returns [..., out].
Tensor linear_map(const Tensor& x, const device::Weights& weights);

class LinearImpl : public PackedModule {
 public:
  LinearImpl(int64_t in, int64_t out, Bias bias = Bias::random);

  /// x: [..., in], returns [..., out].
  Tensor forward(const Tensor& x, device::Activation activation = device::Activation::none);
  /// Computes only `count` of the outputs, starting at `first`. Returns [..., count].
  Tensor part(const Tensor& x, int64_t first, int64_t count, device::Activation activation = device::Activation::none);

  [[nodiscard]] const Tensor& weight() const { return weights_.weight; }
  [[nodiscard]] const Tensor& bias() const { return weights_.bias; }

 private:
  device::Weights weights_;
};
TORCH_MODULE(Linear);

}  // namespace pathvg::nn
