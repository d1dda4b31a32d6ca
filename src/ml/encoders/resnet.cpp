#include "ml/encoders/resnet.h"

#include "ml/encoders/foreign_names.h"

namespace pathvg::encoders {
namespace {

std::array<int, 4> blocks_of_stages(int depth) {
  if (depth == 10) return {1, 1, 1, 1};
  if (depth == 18) return {2, 2, 2, 2};
  return {3, 4, depth == 101 ? 23 : 6, 3};
}

std::vector<nn::ConvShape> block_path(int depth, int64_t in, int64_t width, int64_t stride) {
  if (depth < 50) return {{in, width, 3, stride}, {width, width, 3, 1}};
  return {{in, width, 1, 1}, {width, width, 3, stride}, {width, 4 * width, 1, 1}};
}

}  // namespace

ResidualBlockImpl::ResidualBlockImpl(const std::vector<nn::ConvShape>& path, nn::Norm norm) {
  nn::ConvShape whole{path.front().in, path.back().out};
  for (const nn::ConvShape& shape : path) {
    path_.emplace_back(register_module("conv" + std::to_string(path_.size() + 1), nn::ConvNorm(shape, norm)));
    whole.stride *= shape.stride;
  }
  if (whole.in != whole.out || whole.stride != 1) shortcut_ = register_module("shortcut", nn::ConvNorm(whole, norm));
}

Tensor ResidualBlockImpl::forward(const Tensor& x) {
  Tensor y = x;
  for (size_t i = 0; i + 1 < path_.size(); ++i) y = path_[i]->forward_relu(y);
  return path_.back()->forward_relu(y, shortcut_ ? shortcut_(x) : x);
}

ResNetImpl::ResNetImpl(const ResNetOptions& options)
    : stem_(register_module("stem", nn::ConvNorm(nn::ConvShape{3, options.width, 7, 2}, options.norm))) {
  int64_t channels = options.width;
  levels_.push_back({2, channels});
  for (size_t stage = 0; stage < stages_.size(); ++stage) {
    const auto layer = register_module("layer" + std::to_string(stage + 1), std::make_shared<torch::nn::Module>());
    for (int block = 0; block < blocks_of_stages(options.depth)[stage]; ++block) {
      const auto path =
          block_path(options.depth, channels, int64_t{options.width} << stage, stage > 0 && block == 0 ? 2 : 1);
      stages_[stage].emplace_back(layer->register_module(std::to_string(block), ResidualBlock(path, options.norm)));
      channels = path.back().out;
    }
    levels_.push_back({4 << stage, channels});
    // Only the stem and the first stage have been registered so far, so only they are frozen.
    if (stage == 0 && options.norm == nn::Norm::frozen_batch) {
      for (const Tensor& parameter : parameters()) parameter.set_requires_grad(false);
    }
  }
  levels_.erase(levels_.begin(), levels_.end() - options.levels);
}

FeatureMaps ResNetImpl::forward(const Tensor& images) {
  FeatureMaps maps;
  Tensor x = stem_->forward_relu(images);
  for (int stride = 2; std::vector<ResidualBlock>& stage : stages_) {
    // A map that nobody reads is not held, since the finest are the largest.
    if (stride >= levels_[0].stride) maps.levels.push_back(x);
    if (stride == 2) x = at::max_pool2d(x, 3, 2, 1);
    for (ResidualBlock& block : stage) x = block(x);
    stride *= 2;
  }
  maps.levels.push_back(x);
  return maps;
}

BackboneKind resnet_kind(int depth) {
  const auto make = [depth](const BackboneOptions& options) {
    // Batch norm needs statistics, which only pretrained weights bring.
    return std::make_shared<ResNetImpl>(ResNetOptions{
        depth, options.width, options.pretrained ? nn::Norm::frozen_batch : nn::Norm::group, options.levels});
  };
  return {.name = "resnet" + std::to_string(depth), .make = make, .rename_weights = from_visual_names};
}

}  // namespace pathvg::encoders
