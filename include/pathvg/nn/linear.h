#pragma once

#include "pathvg/nn/packed_module.h"

namespace pathvg {

enum class Bias : uint8_t { random, zero, none };

/// at::linear in the type of `x`, by the quickest way for weights that may change.
Tensor linear_map(const Tensor& x, const Weights& weights);

class LinearImpl : public PackedModule {
 public:
  LinearImpl(int64_t in, int64_t out, Bias bias = Bias::random);

  Tensor forward(const Tensor& x, Activation activation = Activation::none);
  /// Only `count` of the outputs, from `first` on.
  Tensor part(const Tensor& x, int64_t first, int64_t count, Activation activation = Activation::none);

  [[nodiscard]] const Tensor& weight() const { return weights_.weight; }

 private:
  Weights weights_;
};
TORCH_MODULE(Linear);

}  // namespace pathvg
