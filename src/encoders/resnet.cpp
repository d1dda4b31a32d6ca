#include "pathvg/encoders/resnet.h"

namespace pathvg {
namespace {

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

ResidualBlockImpl::ResidualBlockImpl(const std::vector<ConvShape>& path, Norm norm) {
  ConvShape whole{path.front().in, path.back().out};
  for (const ConvShape& shape : path) {
    path_.emplace_back(register_module("conv" + std::to_string(path_.size() + 1), ConvNorm(shape, norm)));
    whole.stride *= shape.stride;
  }
  if (whole.in != whole.out || whole.stride != 1) shortcut_ = register_module("shortcut", ConvNorm(whole, norm));
}

Tensor ResidualBlockImpl::forward(const Tensor& x) {
  Tensor y = x;
  for (size_t i = 0; i + 1 < path_.size(); ++i) y = path_[i]->rectified(y);
  return path_.back()->rectified(y, shortcut_ ? shortcut_(x) : x);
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
  const Tensor stride4 = run_stage(0, at::max_pool2d(stem_->rectified(images), 3, 2, 1));
  const Tensor stride8 = run_stage(1, stride4);
  const Tensor stride16 = run_stage(2, stride8);
  return {stride8, stride16, run_stage(3, stride16)};
}

Tensor ResNetImpl::run_stage(size_t stage, Tensor x) {
  for (ResidualBlock& block : stages_[stage]) x = block(x);
  return x;
}

}  // namespace pathvg
