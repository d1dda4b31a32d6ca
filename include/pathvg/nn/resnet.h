#pragma once

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>

#include <array>
#include <vector>

#include "pathvg/io/tensor_map.h"

namespace pathvg {

enum class Norm : uint8_t {
  frozen_batch,  ///< Pretrained statistics, scale and shift, none of them trained.
  group,
};

struct ConvShape {
  int64_t in = 0;
  int64_t out = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
};

/// A convolution and its norm. A frozen norm is folded into the weights, which saves a pass over the image.
class ConvNormImpl : public torch::nn::Module {
 public:
  ConvNormImpl(ConvShape shape, Norm norm);
  Tensor forward(const Tensor& x);

 private:
  ConvShape shape_;
  Norm norm_;
  Tensor weight_;
  Tensor scale_;
  Tensor shift_;
  Tensor mean_;
  Tensor variance_;
};
TORCH_MODULE(ConvNorm);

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
