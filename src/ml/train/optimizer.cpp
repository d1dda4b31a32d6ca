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

}  // namespace

Optimizer::Optimizer(const std::vector<ParameterGroup>& groups, const TrainOptions& options, Schedule schedule)
    : options_(options), schedule_(schedule) {
  for (const ParameterGroup& group : groups) {
    Part& part = parts_.emplace_back(Part{.rate = group.rate, .starts_frozen = group.starts_frozen});
    for (const auto& [name, parameter] : group.parameters) {
      if (group.rate == 0) parameter.set_requires_grad(false);
      if (!parameter.requires_grad()) continue;
      part.parameters.push_back(parameter);
      part.means.push_back(at::zeros_like(parameter));
      part.squares.push_back(at::zeros_like(parameter));
      state_["exp_avg." + name] = part.means.back();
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
    // Adam's bias correction counts only the updates since this group began to learn.
    const std::vector<Tensor> counts(part.parameters.size(), at::full_like(norm, step + 1 - part.first_step));
    at::_fused_adamw_(part.parameters, gradients_of(part.parameters), part.means, part.squares, {}, counts,
                      part.rate * schedule_.rate_factor(step), adam_beta1, adam_beta2, options_.weight_decay,
                      adam_epsilon, /*amsgrad=*/false, /*maximize=*/false, divisor, skip.to(at::kFloat));
  }
  drop_gradients();
}

void Optimizer::drop_gradients() {
  for (const Part& part : parts_) {
    for (const Tensor& parameter : part.parameters) parameter.mutable_grad().reset();
  }
}

}  // namespace pathvg::train
