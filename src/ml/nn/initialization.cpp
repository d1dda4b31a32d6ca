#include "ml/nn/initialization.h"

#include <torch/nn/init.h>

#include <utility>

namespace pathvg::nn {
namespace {
thread_local bool skips_initialization = false;
}

SkipInitialization::SkipInitialization() : was_skipping_(std::exchange(skips_initialization, true)) {}

SkipInitialization::~SkipInitialization() { skips_initialization = was_skipping_; }

Tensor normal_weights(at::IntArrayRef shape, double deviation) {
  const Tensor weights = torch::empty(shape);
  return skips_initialization ? weights : weights.normal_(0, deviation);
}

Tensor uniform_weights(at::IntArrayRef shape, double bound) {
  const Tensor weights = torch::empty(shape);
  return skips_initialization ? weights : weights.uniform_(-bound, bound);
}

void initialize_matrices(const torch::nn::Module& module) {
  if (skips_initialization) return;
  for (const Tensor& parameter : module.parameters()) {
    if (parameter.dim() > 1) torch::nn::init::xavier_uniform_(parameter);
  }
}

}  // namespace pathvg::nn
