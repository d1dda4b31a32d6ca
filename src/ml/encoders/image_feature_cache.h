#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "ml/tensors/tensor_map.h"

namespace pathvg::encoders {

/// Remembers what a frozen encoder made of each image, so that it reads each only once. Images are known by their
/// pixels, and the features are kept in the host's memory, in half precision.
///
/// A run must give the same weights whether or not it was stopped and resumed, which empties the cache. So an image is
/// always encoded by itself, and its features are rounded also on their first use.
class ImageFeatureCache {
 public:
  static constexpr int64_t bytes_per_value = 2;

  /// Once the cache holds `cap_bytes`, further images are encoded each time.
  explicit ImageFeatureCache(double cap_bytes) : free_bytes_(cap_bytes) {}

  /// images: [B, 3, H, W]. `encode` takes one image as a batch of one. Returns [B, ...], like `images` in type and
  /// device.
  Tensor features_of(const Tensor& images, const std::function<Tensor(const Tensor&)>& encode);

 private:
  double free_bytes_;
  std::unordered_map<std::string, Tensor> by_digest_;
};

}  // namespace pathvg::encoders
