#pragma once

#include "grounding/models/model.h"

namespace pathvg::grounding {

/// A bank of prototype vectors. Each is the running mean of the queries that were nearest to it, and is not trained by
/// gradients.
class PrototypeBankImpl : public torch::nn::Module {
 public:
  struct Lookup {
    Tensor values;  ///< [R, C]; the gradient passes straight through to the queries.
    Tensor index;   ///< [R]: the prototype that is nearest to each query.
  };

  PrototypeBankImpl(int64_t rows, int64_t width);

  /// Finds the nearest prototype for each of the `queries` [R, C]. In training, the prototypes are updated after the
  /// nearest ones are chosen and before their values are read.
  Lookup forward(const Tensor& queries);

  void set_averaging(const Averaging& averaging) { averaging_ = averaging; }

 private:
  void absorb(const Tensor& queries, const Tensor& index);

  Averaging averaging_;
  Tensor embed_;
  Tensor embed_avg_;
  Tensor cluster_size_;
  Tensor cluster_sum_;
};
TORCH_MODULE(PrototypeBank);

/// Mixes each image token with a prototype, by a learned gate.
class PrototypeInheritorImpl : public torch::nn::Module {
 public:
  explicit PrototypeInheritorImpl(const ModelOptions& options);

  /// tokens: [B, N, D]. Returns values [B, N, D] and the index [B, N] of the prototypes taken.
  PrototypeBankImpl::Lookup forward(const Tensor& tokens);

  PrototypeBank& bank() { return bank_; }

 private:
  nn::Linear head_;
  PrototypeBank bank_;
  nn::Linear projection_;
  nn::Linear gate_;
  nn::Linear tail_;
};
TORCH_MODULE(PrototypeInheritor);

}  // namespace pathvg::grounding
