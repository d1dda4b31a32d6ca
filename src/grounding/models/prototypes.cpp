#include "grounding/models/prototypes.h"

#include "ml/device/autocast.h"

namespace pathvg::grounding {
namespace {

constexpr double bank_decay = 0.4;
constexpr double bank_smoothing = 1e-5;

}  // namespace

PrototypeBankImpl::PrototypeBankImpl(int64_t rows, int64_t width)
    : embed_(register_buffer("embed", nn::normal_weights({rows, width}, 1))),
      embed_avg_(register_buffer("embed_avg", torch::zeros({rows, width}))),
      cluster_size_(register_buffer("cluster_size", torch::zeros({rows}))),
      cluster_sum_(register_buffer("cluster_sum", torch::zeros({rows}))) {}

PrototypeBankImpl::Lookup PrototypeBankImpl::forward(const Tensor& queries) {
  const device::Autocast off(queries.device(), false);
  const Tensor wide = device::full_precision(queries);
  const Tensor fixed = wide.detach();
  // The nearest prototype p has the largest q.p - |p|^2 / 2. That is the squared distance times -1/2, without the term
  // |q|^2, which is the same for all prototypes.
  const Tensor index = nn::linear_map(fixed, {embed_, embed_.square().sum(1) / -2}).argmax(1);
  if (is_training() && !averaging_.frozen) absorb(fixed, index);
  // This is the straight-through estimator: the value is the prototype's, and the gradient goes to the query.
  return {wide + (embed_.index_select(0, index) - fixed), index};
}

void PrototypeBankImpl::absorb(const Tensor& queries, const Tensor& index) {
  const int64_t rows = embed_.size(0);
  const int64_t width = embed_.size(1);
  // A last column of ones counts the queries, so that ranks exchange one tensor.
  Tensor totals =
      at::zeros({rows, width + 1}, embed_.options()).index_add_(0, index, at::constant_pad_nd(queries, {0, 1}, 1));
  averaging_.sum_across_ranks(totals);
  const Tensor counts = totals.select(1, width);

  cluster_sum_.add_(counts);
  cluster_size_.mul_(bank_decay).add_(counts, 1 - bank_decay);
  embed_avg_.mul_(bank_decay).add_(totals.narrow(1, 0, width), 1 - bank_decay);
  // Laplace smoothing keeps an unused prototype from being divided by zero.
  const Tensor all = cluster_size_.sum();
  const Tensor smoothed = all * (cluster_size_ + bank_smoothing) / (all + static_cast<double>(rows) * bank_smoothing);
  embed_.copy_(embed_avg_ / smoothed.unsqueeze(1));
}

PrototypeInheritorImpl::PrototypeInheritorImpl(const ModelOptions& options)
    : head_(register_module("head", nn::Linear(options.hidden_dim, options.prototype_dim, nn::Bias::none))),
      bank_(register_module("bank", PrototypeBank(options.prototypes, options.prototype_dim))),
      projection_(register_module("projection", nn::Linear(options.prototype_dim, options.prototype_dim))),
      gate_(register_module("gate", nn::Linear(2L * options.prototype_dim, 2, nn::Bias::none))),
      tail_(register_module("tail", nn::Linear(options.prototype_dim, options.hidden_dim, nn::Bias::none))) {
  nn::initialize_matrices(*this);
}

PrototypeBankImpl::Lookup PrototypeInheritorImpl::forward(const Tensor& tokens) {
  const Tensor features = head_(tokens);  // [B, N, C]
  // The queries are not the tokens' feature vectors, but runs of C values taken in channel-major order. The released
  // weights were trained that way, so it must stay.
  const auto [nearest, index] = bank_(features.transpose(1, 2).reshape({-1, features.size(2)}));
  const Tensor prototypes = projection_(nearest).view(features.sizes());
  const Tensor probabilities = gate_(at::cat({prototypes, features}, 2)).softmax(2);
  return {tail_(prototypes * probabilities.narrow(2, 0, 1) + features * probabilities.narrow(2, 1, 1)),
          index.view({features.size(0), -1})};
}

}  // namespace pathvg::grounding
