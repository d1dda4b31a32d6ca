#pragma once

#include "ml/encoders/resnet.h"
#include "ml/nn/linear.h"

namespace pathvg::encoders {

/// A simple feature pyramid (Li et al., 2022), which resamples one grid of patch features to three maps. The finest has
/// `scale` positions along each side of a patch, which is 1 or 2.
class PyramidImpl : public torch::nn::Module {
 public:
  /// With a scale of 2, the finest map is left out unless `levels` is 3.
  PyramidImpl(int64_t feature_width, int64_t channels, int scale, int levels);

  /// features: [B, H, W, feature_width]
  FeatureMaps forward(const Tensor& features);
  [[nodiscard]] std::vector<Level> levels(int patch) const;

 private:
  int64_t channels_;
  nn::Linear narrowing_;
  ResidualBlock at_patches_;
  ResidualBlock halved_;
  nn::Linear doubling_ = nullptr;
  ResidualBlock quartered_ = nullptr;
};
TORCH_MODULE(Pyramid);

}  // namespace pathvg::encoders
