#pragma once

#include <regex>
#include <vector>

#include "pathvg/tensors/tensor_map.h"

namespace pathvg {

struct Rename {
  Rename(const char* from, const char* to) : pattern(from), replacement(to) {}

  std::regex pattern;
  const char* replacement;
};

using Renames = std::vector<Rename>;

/// Applies every rule in turn to each name that `unused` does not match.
TensorMap renamed(const TensorMap& tensors, const std::regex& unused, const Renames& rules);

}  // namespace pathvg
