#pragma once

#include <torch/nn/module.h>
#include <torch/nn/pimpl.h>

#include <array>
#include <functional>
#include <map>
#include <mutex>

#include "pathvg/tensors/tensor_map.h"

namespace pathvg {

/// What a layer does to its result, in the same pass over memory where the device can.
enum class Activation : uint8_t { none, relu, gelu };

Tensor activate(const Tensor& x, Activation activation);

struct Weights {
  Tensor weight;
  Tensor bias;  ///< May be undefined.
};

/// A layer that keeps its weights folded, cast and packed for as long as they cannot change.
class PackedModule : public torch::nn::Module {
 public:
  /// Forgets the packed weights, so eval() after a change rebuilds them.
  void train(bool on = true) override;

 protected:
  /// The arithmetic's type, and two sizes that the packing depends on.
  using Key = std::tuple<at::ScalarType, int64_t, int64_t>;

  /// Whether `weight` is frozen or in evaluation, and no gradient goes to it or to `input`.
  [[nodiscard]] bool can_pack(const Tensor& weight, const Tensor& input) const;
  /// Calls `pack` once for each key. Several threads may use it at once.
  Weights packed(const Key& key, const std::function<Weights()>& pack);

 private:
  std::mutex mutex_;
  std::map<Key, Weights> packed_;
};

}  // namespace pathvg
