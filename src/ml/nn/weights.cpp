#include "ml/nn/weights.h"

#include <fmt/ranges.h>

#include "base/core/fail.h"

namespace pathvg::nn {

TensorMap weights_of(const torch::nn::Module& module) {
  TensorMap weights;
  for (const auto& item : module.named_parameters()) weights[item.key()] = item.value();
  for (const auto& item : module.named_buffers()) weights[item.key()] = item.value();
  return weights;
}

void copy_weights(const TensorMap& from, const TensorMap& into) {
  std::vector<std::string> problems;
  for (const auto& [name, tensor] : into) {
    const auto found = from.find(name);
    if (found == from.end()) {
      problems.push_back(name + " is missing");
    } else if (found->second.sizes() != tensor.sizes()) {
      problems.push_back(fmt::format("{} is [{}], and the model's is [{}]", name,
                                     fmt::join(found->second.sizes(), ", "), fmt::join(tensor.sizes(), ", ")));
    }
  }
  for (const auto& [name, tensor] : from) {
    if (!into.contains(name)) problems.push_back(name + " is not part of the model");
  }
  if (!problems.empty()) refuse("the weights do not fit the model:{}", list_some(problems));

  const at::NoGradGuard no_grad;
  for (const auto& [name, tensor] : into) {
    tensor.copy_(from.at(name));
    if (!tensor.sum().isfinite().item<bool>()) refuse("the weights are damaged: {} holds NaN or infinity", name);
  }
}

}  // namespace pathvg::nn
