#pragma once

#include <array>
#include <vector>

#include "ml/encoders/backbone.h"
#include "ml/nn/conv_norm.h"

namespace pathvg::encoders {

/// Two 3x3 convolutions or a bottleneck of three, and a shortcut.
class ResidualBlockImpl : public torch::nn::Module {
 public:
  ResidualBlockImpl(const std::vector<nn::ConvShape>& path, nn::Norm norm);
  Tensor forward(const Tensor& x);

 private:
  std::vector<nn::ConvNorm> path_;
  nn::ConvNorm shortcut_ = nullptr;
};
TORCH_MODULE(ResidualBlock);

struct ResNetOptions {
  int depth = 50;  ///< 10, 18, 34, 50 or 101.
  int width = 64;  ///< The channels of the stem, which is the first convolution.
  nn::Norm norm = nn::Norm::frozen_batch;
  int levels = 3;
};

/// With frozen norms, the stem and the first stage are never trained.
class ResNetImpl : public Backbone {
 public:
  explicit ResNetImpl(const ResNetOptions& options);
  FeatureMaps forward(const Tensor& images) override;
  [[nodiscard]] std::vector<Level> levels() const override { return levels_; }

 private:
  nn::ConvNorm stem_;
  std::array<std::vector<ResidualBlock>, 4> stages_;
  std::vector<Level> levels_;
};
TORCH_MODULE(ResNet);

BackboneKind resnet_kind(int depth);

}  // namespace pathvg::encoders
