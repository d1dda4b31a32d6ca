#pragma once

#include <regex>
#include <vector>

#include "ml/tensors/tensor_map.h"

namespace pathvg::encoders {

struct Rename {
  Rename(const char* from, const char* to) : pattern(from), replacement(to) {}

  std::regex pattern;
  const char* replacement;
};

using Renames = std::vector<Rename>;

/// Drops the tensors whose names match `unused`, and renames the others. The rules apply in order, and each sees the
/// result of those before it.
TensorMap renamed(const TensorMap& tensors, const std::regex& unused, const Renames& rules);

/// Reshapes the 1x1 convolution weights outside the backbone to [out, in], since our models have linear layers there.
TensorMap with_pointwise_as_linear(TensorMap tensors);

/// Joins the tensors with ".query.", ".key." and ".value." in their names into one, which has `stacked` there.
TensorMap with_attention_stacked(TensorMap tensors, const char* stacked);

/// Adds the rules for the tensors of PyTorch's MultiheadAttention.
Renames with_torch_attention(Renames rules);

}  // namespace pathvg::encoders
