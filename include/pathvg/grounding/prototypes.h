#pragma once

#include "pathvg/grounding/model.h"

namespace pathvg {

/// Vectors that follow the running means of the queries nearest to them; no gradient reaches them.
class PrototypeBankImpl : public torch::nn::Module {
 public:
  struct Lookup {
    Tensor values;  ///< [R, C]; the gradient passes straight through to the queries.
    Tensor index;   ///< [R]
  };

  PrototypeBankImpl(int64_t rows, int64_t width);

  /// queries: [R, C]. In training, the bank moves after the nearest rows are chosen and before they are read.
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
  Linear head_;
  PrototypeBank bank_;
  Linear projection_;
  Linear gate_;
  Linear tail_;
};
TORCH_MODULE(PrototypeInheritor);

}  // namespace pathvg
