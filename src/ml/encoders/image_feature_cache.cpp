#include "ml/encoders/image_feature_cache.h"

#include <ATen/ops/cat.h>

#include "base/core/digest.h"
#include "ml/device/autocast.h"
#include "ml/tensors/raw_bytes.h"

namespace pathvg::encoders {

Tensor ImageFeatureCache::features_of(const Tensor& images, const std::function<Tensor(const Tensor&)>& encode) {
  const Tensor pixels = images.permute({0, 2, 3, 1}).cpu().contiguous();
  std::vector<Tensor> features;
  for (int64_t index = 0; index < images.size(0); ++index) {
    const std::string digest = sha256(tensors::bytes_of(pixels[index]));
    if (const auto found = by_digest_.find(digest); found != by_digest_.end()) {
      features.push_back(found->second);
      continue;
    }
    features.push_back(encode(images.narrow(0, index, 1)).to(at::kCPU, at::kHalf));
    free_bytes_ -= static_cast<double>(features.back().nbytes());
    if (free_bytes_ >= 0) by_digest_[digest] = features.back();
  }
  // Autocast refuses to join half-precision tensors on a CPU.
  const device::Autocast off(at::kCPU, false);
  return at::cat(features).to(images.device()).to(images.scalar_type());
}

}  // namespace pathvg::encoders
