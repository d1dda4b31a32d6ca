#include "grounding/outlining/network.h"

#include <ATen/ATen.h>

#include "base/core/fail.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/nn/initialization.h"
#include "ml/nn/weights.h"

namespace pathvg::outlining {
namespace {

constexpr std::array residuals_of_stage{1, 1, 2, 2};

Tensor channels_last(const Tensor& map) { return map.permute({0, 2, 3, 1}); }

/// Each position gives the four pixels under it: [B, H, W, 4 C] becomes [B, 2 H, 2 W, C].
Tensor unfolded(const Tensor& map) {
  return map.unflatten(3, {2, -1}).transpose(2, 3).reshape({map.size(0), 2 * map.size(1), 2 * map.size(2), -1});
}

}  // namespace

ObjectNetwork::ObjectNetwork(ObjectSpec its_spec) : spec(std::move(its_spec)) {
  const auto convolution = [&](const std::string& name, nn::ConvShape shape) {
    return register_module(name, nn::ConvNorm(shape, nn::Norm::batch));
  };
  const auto width = [&](int level) { return int64_t{spec.width} << level; };
  for (int level = 0; const int residuals : residuals_of_stage) {
    // An even kernel keeps the first grid centred on the pixels that it gives.
    const nn::ConvShape halving =
        level == 0 ? nn::ConvShape{3, width(0), 4, 2} : nn::ConvShape{width(level - 1), width(level), 3, 2};
    stages_.push_back({convolution(fmt::format("down{}", level), halving)});
    for (int block = 0; block < residuals; ++block)
      stages_.back().residuals.push_back(
          convolution(fmt::format("down{}_{}", level, block), {width(level), width(level), 3}));
    ++level;
  }
  for (int level = 2; level >= (spec.object_classes() > 0 ? 0 : 2); --level)
    joins_.push_back({convolution(fmt::format("narrow{}", level), {width(level + 1), width(level)}),
                      convolution(fmt::format("up{}", level), {width(level), width(level), 3})});
  if (spec.vit) {
    vit_ = register_module("vit", encoders::Vit(*spec.vit));
    vit_->train_last_blocks(0);
    from_vit_ = convolution("from_vit", {spec.vit->block.width, width(3)});
  }
  if (spec.object_classes() > 0) {
    shape_ = register_module("shape", nn::Linear(width(0), 8));
    direction_ = register_module("direction", nn::Linear(width(0), 8));
    names_ = register_module("names", nn::Linear(width(1), spec.object_classes()));
  }
  if (spec.tissue_classes() > 0) tissue_ = register_module("tissue", nn::Linear(width(2), 1 + spec.tissue_classes()));
}

Tensor ObjectNetwork::encoder_features(const Tensor& colours) {
  // The encoder sees windows of one size, so that a large tile looks to it like the crops that it was trained with.
  constexpr int64_t patches = encoder_window / 16;
  const int64_t rows = colours.size(2) / encoder_window;
  const int64_t columns = colours.size(3) / encoder_window;
  const int64_t side = patches * vit_->options().patch;
  const Tensor windows =
      colours.unflatten(3, {columns, -1}).unflatten(2, {rows, -1}).permute({0, 2, 4, 1, 3, 5}).flatten(0, 2);
  const Tensor resized = at::upsample_bilinear2d(windows, {side, side}, /*align_corners=*/false);
  for (int channel = 0; channel < 3; ++channel)
    resized.select(1, channel).sub_(spec.vit_colours.mean[channel]).div_(spec.vit_colours.deviation[channel]);
  const Tensor tokens =
      vit_->patch_features(resized, std::array{vit_->options().depth});  // [windows, patches, patches, D]
  const Tensor map = tokens.unflatten(0, {-1, rows, columns})
                         .transpose(2, 3)
                         .reshape({colours.size(0), rows * patches, columns * patches, -1});
  return from_vit_(map.permute({0, 3, 1, 2}));
}

NetworkMaps ObjectNetwork::forward(const Tensor& pixels) {
  const at::ScalarType type = (shape_ ? shape_ : tissue_)->weight().scalar_type();
  // This puts stained tissue near 0, with a spread of about 1.
  Tensor x = pixels.to(type).mul_(4.0 / 255).sub_(2.8).permute({0, 3, 1, 2});
  const Tensor from_encoder = vit_ ? encoder_features((x + 2.8) / 4) : Tensor();
  std::vector<Tensor> skips;
  for (Stage& stage : stages_) {
    x = stage.halving->forward_relu(x);
    if (from_encoder.defined() && &stage == &stages_.back()) x = (x + from_encoder).relu_();
    for (nn::ConvNorm& residual : stage.residuals) {
      const Tensor change = residual->forward_relu(x);
      x = is_training() ? x + change : change.add_(x);
    }
    skips.push_back(x);
  }
  NetworkMaps maps;
  for (Join& join : joins_) {
    skips.pop_back();
    const Tensor& skip = skips.back();
    x = join.blending->forward_relu(at::upsample_nearest2d(join.narrowing(x), {skip.size(2), skip.size(3)}).add_(skip));
    if (skips.size() > 1) maps.features.insert(maps.features.begin(), channels_last(x));
    if (tissue_ && skips.size() == 3) maps.tissue = tissue_(channels_last(x));
  }
  if (!shape_) return maps;
  maps.shape = unfolded(shape_(channels_last(x)));
  if (is_training()) maps.direction = unfolded(direction_(channels_last(x)));
  maps.names = names_(maps.features[0]);
  return maps;
}

bool is_object_model(const fs::path& checkpoint) try {
  return ObjectSpec::describes(tensors::read_safetensors(nn::checkpoint_file(checkpoint)).metadata);
} catch (const InputError&) {
  return false;
}

std::shared_ptr<ObjectNetwork> load_object_model(const fs::path& checkpoint, at::ScalarType dtype) {
  const fs::path file = nn::checkpoint_file(checkpoint);
  const tensors::Safetensors contents = nn::read_checkpoint(file);
  return within(file.string(), [&] {
    const nn::SkipInitialization replaced;
    auto network = std::make_shared<ObjectNetwork>(ObjectSpec::from_metadata(contents.metadata));
    network->to(dtype);
    nn::copy_weights(nn::stored_weights(contents), nn::weights_of(*network));
    return network;
  });
}

}  // namespace pathvg::outlining
