#include "pathvg/grounding/prototypes.h"

#include "pathvg/device/runtime.h"

namespace pathvg {
namespace {

constexpr double bank_decay = 0.4;
constexpr double bank_smoothing = 1e-5;

}  // namespace

PrototypeBankImpl::PrototypeBankImpl(int64_t rows, int64_t width)
    : embed_(register_buffer("embed", normal_weights({rows, width}, 1))),
      embed_avg_(register_buffer("embed_avg", torch::zeros({rows, width}))),
      cluster_size_(register_buffer("cluster_size", torch::zeros({rows}))),
      cluster_sum_(register_buffer("cluster_sum", torch::zeros({rows}))) {}

PrototypeBankImpl::Lookup PrototypeBankImpl::forward(const Tensor& queries) {
  const Autocast off(queries.device(), false);
  const Tensor wide = full_precision(queries);
  const Tensor fixed = wide.detach();
  // The squared distance times -1/2, without the query's own length, which changes no choice.
  const Tensor index = linear_map(fixed, {embed_, embed_.square().sum(1) / -2}).argmax(1);
  if (is_training() && !averaging_.frozen) absorb(fixed, index);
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
  const Tensor all = cluster_size_.sum();
  const Tensor smoothed = all * (cluster_size_ + bank_smoothing) / (all + static_cast<double>(rows) * bank_smoothing);
  embed_.copy_(embed_avg_ / smoothed.unsqueeze(1));
}

PrototypeInheritorImpl::PrototypeInheritorImpl(const ModelOptions& options)
    : head_(register_module("head", Linear(options.hidden_dim, options.prototype_dim, Bias::none))),
      bank_(register_module("bank", PrototypeBank(options.prototypes, options.prototype_dim))),
      projection_(register_module("projection", Linear(options.prototype_dim, options.prototype_dim))),
      gate_(register_module("gate", Linear(2L * options.prototype_dim, 2, Bias::none))),
      tail_(register_module("tail", Linear(options.prototype_dim, options.hidden_dim, Bias::none))) {
  initialize_matrices(*this);
}

PrototypeBankImpl::Lookup PrototypeInheritorImpl::forward(const Tensor& tokens) {
  const Tensor cells = head_(tokens);  // [B, N, C]
  // The queries are not the cells but runs of their values in channel-major order. Released weights depend on it.
  const auto [nearest, index] = bank_(cells.transpose(1, 2).reshape({-1, cells.size(2)}));
  const Tensor prototypes = projection_(nearest).view(cells.sizes());
  const Tensor shares = gate_(at::cat({prototypes, cells}, 2)).softmax(2);
  return {tail_(prototypes * shares.narrow(2, 0, 1) + cells * shares.narrow(2, 1, 1)), index.view({cells.size(0), -1})};
}

}  // namespace pathvg
