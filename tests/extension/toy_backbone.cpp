// Backbones that are added by this file alone. The tests link them into a copy of the pathvg program.

#include <ATen/ops/ones.h>

#include "ml/encoders/backbone.h"
#include "ml/nn/conv_norm.h"

namespace pathvg {
namespace {

/// Three convolutions, whose maps have the strides 4, 8 and 16.
class ToyBackbone : public encoders::Backbone {
 public:
  explicit ToyBackbone(int64_t width)
      : width_(width),
        to_fine_(register_module("to_fine", nn::ConvNorm(nn::ConvShape{3, width, 5, 4}, nn::Norm::group))),
        to_middle_(register_module("to_middle", nn::ConvNorm(nn::ConvShape{width, width, 3, 2}, nn::Norm::group))),
        to_coarse_(register_module("to_coarse", nn::ConvNorm(nn::ConvShape{width, width, 3, 2}, nn::Norm::group))) {}

  encoders::FeatureMaps forward(const Tensor& images) override {
    const Tensor fine = to_fine_->forward_relu(images);
    const Tensor middle = to_middle_->forward_relu(fine);
    return {{fine, middle, to_coarse_->forward_relu(middle)}};
  }

  [[nodiscard]] std::vector<encoders::Level> levels() const override {
    return {{4, width_}, {8, width_}, {16, width_}};
  }

 private:
  int64_t width_;
  nn::ConvNorm to_fine_;
  nn::ConvNorm to_middle_;
  nn::ConvNorm to_coarse_;
};

/// Has the commonest fault of code that was only ever run on a CPU. The simulated GPUs must catch it.
class ToyWithCpuTensor final : public ToyBackbone {
 public:
  using ToyBackbone::ToyBackbone;
  encoders::FeatureMaps forward(const Tensor& images) override {
    return ToyBackbone::forward(images.mul(at::ones({1, 3, 1, 1})));
  }
};

[[maybe_unused]] const encoders::BackboneKind& faulty = encoders::backbones().add(
    {.name = "toy_with_cpu_tensor",
     .make = [](const encoders::BackboneOptions& options) { return std::make_shared<ToyWithCpuTensor>(options.width); },
     .stride = 16});

[[maybe_unused]] const encoders::BackboneKind& toy = encoders::backbones().add(
    {.name = "toy",
     .make = [](const encoders::BackboneOptions& options) { return std::make_shared<ToyBackbone>(options.width); },
     .stride = 16,
     .colours = {.mean = {0.5F, 0.5F, 0.5F}, .deviation = {0.25F, 0.25F, 0.25F}}});

}  // namespace
}  // namespace pathvg
