#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <string_view>

namespace pathvg {

// Every layer with LibTorch uses these two names, so they need no namespace prefix.
using at::Tensor;
using TensorMap = std::map<std::string, Tensor>;

}  // namespace pathvg

namespace pathvg::tensors {

/// The tensors whose names start with `prefix`, named without it.
TensorMap take_prefixed(const TensorMap& tensors, std::string_view prefix);
void add_prefixed(TensorMap& into, const std::string& prefix, const TensorMap& tensors);

}  // namespace pathvg::tensors
