#include "ml/encoders/vit_backbone.h"

#include <array>
#include <optional>

#include "ml/encoders/image_feature_cache.h"
#include "ml/encoders/pyramid.h"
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

class VitBackbone final : public Backbone {
 public:
  VitBackbone(const VitOptions& vit, const BackboneOptions& options, int pyramid_scale)
      :  // The middle block still knows edges and texture, which the last has traded for meaning.
        depths_{(vit.depth + 1) / 2, vit.depth},
        vit_(register_module("vit", Vit(vit))),
        pyramid_(register_module("pyramid", Pyramid(feature_width(), options.width, pyramid_scale, options.levels))) {}

  FeatureMaps forward(const Tensor& images) override {
    const auto encode = [&](const Tensor& some) { return vit_->patch_features(some, depths_); };
    const Tensor features = cache_ ? cache_->features_of(images, encode) : encode(images);
    FeatureMaps maps = pyramid_(is_training() && perturbation_ > 0 ? perturbed(features, perturbation_) : features);
    maps.summary = features.mean({1, 2});
    return maps;
  }

  [[nodiscard]] std::vector<Level> levels() const override { return pyramid_->levels(vit_->options().patch); }
  [[nodiscard]] int64_t summary_width() const override { return feature_width(); }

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
