#include "pathvg/nn/resnet.h"

#include <torch/nn/init.h>

#include <numeric>

namespace pathvg {
namespace {

constexpr double norm_epsilon = 1e-5;
constexpr int64_t norm_groups = 8;

std::array<int, 4> blocks_of_stages(int depth) {
  if (depth == 10) return {1, 1, 1, 1};
  if (depth == 18) return {2, 2, 2, 2};
  return {3, 4, depth == 101 ? 23 : 6, 3};
}

std::vector<ConvShape> block_path(int depth, int64_t in, int64_t width, int64_t stride) {
  if (depth < 50) return {{in, width, 3, stride}, {width, width, 3, 1}};
  return {{in, width, 1, 1}, {width, width, 3, stride}, {width, 4 * width, 1, 1}};
}

}  // namespace

ConvNormImpl::ConvNormImpl(ConvShape shape, Norm norm)
    : shape_(shape),
      norm_(norm),
      weight_(register_parameter("weight", torch::empty({shape.out, shape.in, shape.kernel, shape.kernel}))) {
  torch::nn::init::kaiming_normal_(weight_, 0, torch::kFanOut, torch::kReLU);
  if (norm == Norm::group) {
    scale_ = register_parameter("scale", torch::ones({shape.out}));
    shift_ = register_parameter("shift", torch::zeros({shape.out}));
  } else {
    scale_ = register_buffer("scale", torch::ones({shape.out}));
    shift_ = register_buffer("shift", torch::zeros({shape.out}));
    mean_ = register_buffer("mean", torch::zeros({shape.out}));
    variance_ = register_buffer("variance", torch::ones({shape.out}));
  }
}

Tensor ConvNormImpl::forward(const Tensor& x) {
  const auto convolve = [&](const Tensor& weight, const Tensor& bias) {
    return at::conv2d(x, weight, bias, shape_.stride, shape_.kernel / 2);
  };
  if (norm_ == Norm::group)
    return at::group_norm(convolve(weight_, {}), std::gcd(shape_.out, norm_groups), scale_, shift_, norm_epsilon);
  const Tensor gain = scale_ * (variance_ + norm_epsilon).rsqrt();
  return convolve(weight_ * gain.view({-1, 1, 1, 1}), shift_ - mean_ * gain);
}

ResidualBlockImpl::ResidualBlockImpl(const std::vector<ConvShape>& path, Norm norm) {
  ConvShape whole{path.front().in, path.back().out};
  for (const ConvShape& shape : path) {
    path_.emplace_back(register_module("conv" + std::to_string(path_.size() + 1), ConvNorm(shape, norm)));
    whole.stride *= shape.stride;
  }
  if (whole.in != whole.out || whole.stride != 1) shortcut_ = register_module("shortcut", ConvNorm(whole, norm));
}

Tensor ResidualBlockImpl::forward(const Tensor& x) {
  Tensor y = path_[0](x);
  for (size_t i = 1; i < path_.size(); ++i) y = path_[i](y.relu_());
  return y.add_(shortcut_ ? shortcut_(x) : x).relu_();
}

ResNetImpl::ResNetImpl(const ResNetOptions& options)
    : stem_(register_module("stem", ConvNorm(ConvShape{3, options.width, 7, 2}, options.norm))) {
  int64_t channels = options.width;
  for (size_t stage = 0; stage < stages_.size(); ++stage) {
    const auto layer = register_module("layer" + std::to_string(stage + 1), std::make_shared<torch::nn::Module>());
    for (int block = 0; block < blocks_of_stages(options.depth)[stage]; ++block) {
      const auto path =
          block_path(options.depth, channels, int64_t{options.width} << stage, stage > 0 && block == 0 ? 2 : 1);
      stages_[stage].emplace_back(layer->register_module(std::to_string(block), ResidualBlock(path, options.norm)));
      channels = path.back().out;
    }
    if (stage == 0 && options.norm == Norm::frozen_batch) {
      for (const Tensor& parameter : parameters()) parameter.set_requires_grad(false);
    }
  }
  channels_at_32_ = channels;
}

Pyramid ResNetImpl::forward(const Tensor& images) {
  const Tensor stride4 = run_stage(0, at::max_pool2d(stem_(images).relu_(), 3, 2, 1));
  const Tensor stride8 = run_stage(1, stride4);
  const Tensor stride16 = run_stage(2, stride8);
  return {stride8, stride16, run_stage(3, stride16)};
}

Tensor ResNetImpl::run_stage(size_t stage, Tensor x) {
  for (ResidualBlock& block : stages_[stage]) x = block(x);
  return x;
}

}  // namespace pathvg
