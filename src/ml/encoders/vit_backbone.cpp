#include "ml/encoders/vit_backbone.h"

#include <array>
#include <optional>

#include "ml/encoders/image_feature_cache.h"
#include "ml/encoders/resnet.h"
#include "ml/encoders/vit.h"

namespace pathvg::encoders {
namespace {

/// Augments features [B, H, W, C]: each image loses some channels and some patches, and its channels are shifted, as
/// another stain would shift them. Unlike a change of the pixels, this needs no new pass through the encoder.
Tensor perturbed(const Tensor& features, double strength) {
  const int64_t images = features.size(0);
  const std::array<int64_t, 4> for_each_channel{images, 1, 1, features.size(3)};
  const Tensor channels = (at::rand(for_each_channel, features.options()) >= strength) / (1 - strength);
  const Tensor patches = at::rand({images, features.size(1), features.size(2), 1}, features.options()) >= strength / 2;
  const Tensor thinned = features * channels * patches.to(features.dtype());
  const Tensor variance = thinned.detach().square().mean({1, 2}, true) - thinned.detach().mean({1, 2}, true).square();
  return thinned + strength * at::randn(for_each_channel, features.options()) * variance.clamp_min(0).sqrt();
}

/// Turns one grid of patch features into three maps of `channels` channels.
class PyramidImpl : public torch::nn::Module {
 public:
  PyramidImpl(int64_t feature_width, int64_t channels, int scale, bool with_finer_maps)
      : narrowing_(register_module("narrowing", nn::Linear(feature_width, channels))),
        at_patches_(register_module("at_patches", block(channels, 1))),
        halved_(register_module("halved", block(channels, 2))) {
    if (scale == 1) quartered_ = register_module("quartered", block(channels, 2));
    if (scale == 2 && with_finer_maps) doubling_ = register_module("doubling", nn::Linear(channels, 4 * channels));
  }

  /// features: [B, H, W, feature_width]
  FeatureMaps forward(const Tensor& features) {
    const Tensor at_patches = at_patches_(narrowing_(features).permute({0, 3, 1, 2}));
    const Tensor halved = halved_(at_patches);
    if (quartered_) return {at_patches, halved, quartered_(halved)};
    if (!doubling_) return {{}, at_patches, halved};
    // A linear layer and a shuffle make a transposed convolution with a kernel and a stride of 2.
    const Tensor doubled = at::pixel_shuffle(doubling_(at_patches.permute({0, 2, 3, 1})).permute({0, 3, 1, 2}), 2);
    return {doubled, at_patches, halved};
  }

 private:
  static ResidualBlock block(int64_t channels, int64_t stride) {
    const std::vector<nn::ConvShape> path{{channels, channels, 3, stride}, {channels, channels, 3, 1}};
    return ResidualBlock(path, nn::Norm::group);
  }

  nn::Linear narrowing_;
  ResidualBlock at_patches_;
  ResidualBlock halved_;
  nn::Linear doubling_ = nullptr;
  ResidualBlock quartered_ = nullptr;
};
TORCH_MODULE(Pyramid);

class VitBackbone final : public Backbone {
 public:
  VitBackbone(const VitOptions& vit, const BackboneOptions& options, int pyramid_scale)
      : channels_(options.width),
        // The middle block still knows edges and texture, which the last has traded for meaning.
        depths_{(vit.depth + 1) / 2, vit.depth},
        vit_(register_module("vit", Vit(vit))),
        pyramid_(
            register_module("pyramid", Pyramid(feature_width(), channels_, pyramid_scale, options.with_finer_maps))) {}

  FeatureMaps forward(const Tensor& images) override {
    const auto encode = [&](const Tensor& some) { return vit_->patch_features(some, depths_); };
    const Tensor features = cache_ ? cache_->features_of(images, encode) : encode(images);
    FeatureMaps maps = pyramid_(is_training() && perturbation_ > 0 ? perturbed(features, perturbation_) : features);
    maps.summary = features.mean({1, 2});
    return maps;
  }

  [[nodiscard]] MapChannels channels() const override {
    return {.fine = channels_, .middle = channels_, .coarse = channels_, .summary = feature_width()};
  }

  void set_training(const EncoderTraining& training) override {
    vit_->train_last_blocks(training.last_blocks);
    perturbation_ = training.perturbation;
  }

  [[nodiscard]] int64_t cached_bytes_per_image(int imsize) const override {
    const int64_t side = imsize / vit_->options().patch;
    return side * side * feature_width() * ImageFeatureCache::bytes_per_value;
  }

  void cache_features(double cap_bytes) override { cache_.emplace(cap_bytes); }

 private:
  [[nodiscard]] int64_t feature_width() const { return std::ssize(depths_) * vit_->options().block.width; }

  int64_t channels_;
  std::array<int, 2> depths_;
  Vit vit_;
  Pyramid pyramid_;
  std::optional<ImageFeatureCache> cache_;
  double perturbation_ = 0;
};

}  // namespace

BackboneKind vit_backbone_kind(const VitOptions& vit, int pyramid_scale) {
  const auto make = [vit, pyramid_scale](const BackboneOptions& options) {
    return std::make_shared<VitBackbone>(vit, options, pyramid_scale);
  };
  return {.name = "vit", .make = make, .stride = 4 * vit.patch / pyramid_scale};
}

}  // namespace pathvg::encoders
