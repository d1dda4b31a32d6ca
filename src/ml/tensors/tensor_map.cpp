#include "ml/tensors/tensor_map.h"

namespace pathvg::tensors {

TensorMap take_prefixed(const TensorMap& tensors, std::string_view prefix) {
  TensorMap taken;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(prefix)) taken.emplace(name.substr(prefix.size()), tensor);
  }
  return taken;
}

void add_prefixed(TensorMap& into, const std::string& prefix, const TensorMap& tensors) {
  for (const auto& [name, tensor] : tensors) into[prefix + name] = tensor;
}

}  // namespace pathvg::tensors
