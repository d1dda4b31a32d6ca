#include "ml/train/optimizer.h"

#include "base/core/fail.h"

namespace pathvg::train {
namespace {

constexpr double adam_beta1 = 0.9;
constexpr double adam_beta2 = 0.999;
constexpr double adam_epsilon = 1e-8;

std::vector<Tensor> gradients_of(const std::vector<Tensor>& parameters) {
  std::vector<Tensor> gradients;
  gradients.reserve(parameters.size());
  for (const Tensor& parameter : parameters) gradients.push_back(parameter.grad());
  return gradients;
}

/// Brings all of a matrix's singular values near to 1, by the Newton-Schulz iteration of Jordan et al. (2024).
Tensor orthogonalised(const Tensor& matrix) {
  if (matrix.size(0) > matrix.size(1)) return orthogonalised(matrix.t()).t();
  Tensor x = matrix / (matrix.norm() + 1e-7);
  for (int round = 0; round < 4; ++round) {
    const Tensor gram = x.mm(x.t());
    x = at::addmm(x, at::addmm(gram, gram, gram, -4.775, 2.0315), x, 3.4445);
  }
  return x;
}

}  // namespace

Optimizer::Optimizer(const std::vector<ParameterGroup>& groups, const TrainOptions& options, Schedule schedule)
    : options_(options), schedule_(schedule) {
  for (const ParameterGroup& group : groups) {
    Part& part = parts_.emplace_back(
        Part{.rate = group.rate, .starts_frozen = group.starts_frozen, .uses_muon = group.uses_muon});
    for (const auto& [name, parameter] : group.parameters) {
      if (group.rate == 0) parameter.set_requires_grad(false);
      if (!parameter.requires_grad()) continue;
      part.parameters.push_back(parameter);
      part.means.push_back(at::zeros_like(parameter));
      state_["exp_avg." + name] = part.means.back();
      if (part.uses_muon) continue;
      part.squares.push_back(at::zeros_like(parameter));
      state_["exp_avg_sq." + name] = part.squares.back();
    }
  }
  std::erase_if(parts_, [](const Part& part) { return part.parameters.empty(); });
  reschedule(schedule);
  if (std::ranges::none_of(parts_, [](const Part& part) { return part.first_step == 0; }))
    refuse("nothing would learn; set lr above 0");
  skipped_ = at::zeros({}, parts_[0].parameters[0].options().dtype(at::kLong));
}

void Optimizer::reschedule(const Schedule& schedule) {
  schedule_ = schedule;
  for (Part& part : parts_) part.first_step = part.starts_frozen ? schedule.thaw_step() : 0;
}

std::vector<Tensor> Optimizer::select_for(int64_t step) {
  std::vector<Tensor> learning;
  for (const Part& part : parts_) {
    for (const Tensor& parameter : part.parameters) {
      parameter.set_requires_grad(step >= part.first_step);
      if (parameter.requires_grad()) learning.push_back(parameter);
    }
  }
  return learning;
}

Tensor Optimizer::gradient_norm(int64_t step) const {
  std::vector<Tensor> gradients;
  for (const Part& part : parts_) {
    if (step >= part.first_step) std::ranges::copy(gradients_of(part.parameters), std::back_inserter(gradients));
  }
  return at::stack(at::_foreach_norm(gradients)).norm().to(at::kFloat);
}

void Optimizer::update(int64_t step) {
  const at::NoGradGuard no_gradients;
  const Tensor norm = gradient_norm(step);
  const Tensor skip = ~norm.isfinite() | (skipped_ > 0);
  skipped_.add_(skip);
  // The kernel divides the gradients by this as it reads them, which clips without a pass of its own.
  std::optional<Tensor> divisor;
  if (options_.clip_max_norm > 0) divisor = ((norm + 1e-6) / options_.clip_max_norm).clamp_min(1);
  for (const Part& part : parts_) {
    if (step < part.first_step) continue;
    if (part.uses_muon) {
      update_by_muon(part, part.rate * schedule_.rate_factor(step), divisor, skip);
      continue;
    }
    // Adam's bias correction counts only the updates since this group began to learn.
    const std::vector<Tensor> counts(part.parameters.size(), at::full_like(norm, step + 1 - part.first_step));
    at::_fused_adamw_(part.parameters, gradients_of(part.parameters), part.means, part.squares, {}, counts,
                      part.rate * schedule_.rate_factor(step), adam_beta1, adam_beta2, options_.weight_decay,
                      adam_epsilon, /*amsgrad=*/false, /*maximize=*/false, divisor, skip.to(at::kFloat));
  }
  drop_gradients();
}

void Optimizer::update_by_muon(const Part& part, double rate, const std::optional<Tensor>& divisor,
                               const Tensor& skip) const {
  for (size_t index = 0; index < part.parameters.size(); ++index) {
    const Tensor& weight = part.parameters[index];
    const Tensor& mean = part.means[index];
    const Tensor gradient = at::where(skip, mean, divisor ? weight.grad() / *divisor : weight.grad());
    mean.lerp_(gradient, 1 - adam_beta1);
    const Tensor direction = orthogonalised(gradient.lerp(mean, adam_beta1).flatten(1));
    // With this gain a step is about as long as one of AdamW's, so that both can share a learning rate.
    const double gain = 0.2 * std::sqrt(static_cast<double>(std::max(direction.size(0), direction.size(1))));
    weight.sub_((gain * direction.reshape_as(weight) + options_.weight_decay * weight) * ~skip, rate);
  }
}

void Optimizer::drop_gradients() {
  for (const Part& part : parts_) {
    for (const Tensor& parameter : part.parameters) parameter.mutable_grad().reset();
  }
}

}  // namespace pathvg::train
