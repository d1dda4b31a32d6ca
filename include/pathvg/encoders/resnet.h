#pragma once

#include <array>
#include <vector>

#include "pathvg/nn/conv_norm.h"

namespace pathvg {

/// Two 3x3 convolutions or a bottleneck of three, and a shortcut.
class ResidualBlockImpl : public torch::nn::Module {
 public:
  ResidualBlockImpl(const std::vector<ConvShape>& path, Norm norm);
  Tensor forward(const Tensor& x);

 private:
  std::vector<ConvNorm> path_;
  ConvNorm shortcut_ = nullptr;
};
TORCH_MODULE(ResidualBlock);

struct ResNetOptions {
  int depth = 50;  ///< 10, 18, 34, 50 or 101.
  int width = 64;  ///< Of the stem.
  Norm norm = Norm::frozen_batch;
};

/// Feature maps [B, C, H, W], by their stride.
struct Pyramid {
  Tensor stride8;
  Tensor stride16;
  Tensor stride32;
};

/// With frozen norms, the stem and the first stage are never trained.
class ResNetImpl : public torch::nn::Module {
 public:
  explicit ResNetImpl(const ResNetOptions& options);
  Pyramid forward(const Tensor& images);

  /// Of the map at stride 8, 16 or 32.
  [[nodiscard]] int64_t channels(int stride) const { return channels_at_32_ * stride / 32; }

 private:
  Tensor run_stage(size_t stage, Tensor x);

  ConvNorm stem_;
  std::array<std::vector<ResidualBlock>, 4> stages_;
  int64_t channels_at_32_ = 0;
};
TORCH_MODULE(ResNet);

}  // namespace pathvg
