#include "ml/encoders/pyramid.h"

#include <ATen/ops/pixel_shuffle.h>

namespace pathvg::encoders {
namespace {

ResidualBlock pyramid_block(int64_t channels, int64_t stride) {
  const std::vector<nn::ConvShape> path{{channels, channels, 3, stride}, {channels, channels, 3, 1}};
  return ResidualBlock(path, nn::Norm::group);
}

}  // namespace

PyramidImpl::PyramidImpl(int64_t feature_width, int64_t channels, int scale, int levels)
    : channels_(channels),
      narrowing_(register_module("narrowing", nn::Linear(feature_width, channels))),
      at_patches_(register_module("at_patches", pyramid_block(channels, 1))),
      halved_(register_module("halved", pyramid_block(channels, 2))) {
  if (scale == 1) quartered_ = register_module("quartered", pyramid_block(channels, 2));
  if (scale == 2 && levels >= 3) doubling_ = register_module("doubling", nn::Linear(channels, 4 * channels));
}

FeatureMaps PyramidImpl::forward(const Tensor& features) {
  const Tensor at_patches = at_patches_(narrowing_(features).permute({0, 3, 1, 2}));
  const Tensor halved = halved_(at_patches);
  if (quartered_) return {{at_patches, halved, quartered_(halved)}};
  if (!doubling_) return {{at_patches, halved}};
  // A linear layer and a shuffle make a transposed convolution with a kernel and a stride of 2.
  const Tensor doubled = at::pixel_shuffle(doubling_(at_patches.permute({0, 2, 3, 1})).permute({0, 3, 1, 2}), 2);
  return {{doubled, at_patches, halved}};
}

std::vector<Level> PyramidImpl::levels(int patch) const {
  std::vector<Level> levels{{patch, channels_}, {2 * patch, channels_}};
  if (doubling_) levels.insert(levels.begin(), {patch / 2, channels_});
  if (quartered_) levels.push_back({4 * patch, channels_});
  return levels;
}

}  // namespace pathvg::encoders
