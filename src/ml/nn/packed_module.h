#pragma once

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>

#include <array>
#include <functional>
#include <map>
#include <mutex>

#include "ml/device/fusion.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::nn {

/// A layer that caches a ready-to-use copy of its weights for as long as they cannot change. The copy is "packed": any
/// norm is folded in, and it has the type and memory layout that the kernel wants.
class PackedModule : public torch::nn::Module {
 public:
  /// Also clears the cache. So after changing the weights, call eval() to have them packed again.
  void train(bool on = true) override;

 protected:
  /// Identifies one packed copy: the type that is computed in, and two sizes that the layer chooses.
  using Key = std::tuple<at::ScalarType, int64_t, int64_t>;

  /// Whether a packed copy may be used: `weight` is not being trained, and neither it nor `input` needs a gradient.
  [[nodiscard]] bool can_pack(const Tensor& weight, const Tensor& input) const;
  /// Returns the cached copy for `key`, and calls `pack` to make it the first time. It is thread-safe.
  device::Weights packed(const Key& key, const std::function<device::Weights()>& pack);

 private:
  std::mutex mutex_;
  std::map<Key, device::Weights> packed_;
};

}  // namespace pathvg::nn
