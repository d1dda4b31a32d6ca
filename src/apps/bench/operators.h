#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pathvg::bench {

struct OperatorCost {
  std::string name;
  double seconds = 0;  ///< Time on the host, not counting the operators that this one calls.
  double flops = 0;    ///< Counted only for convolutions, matrix products and attention.
};

/// The LibTorch operators that `work` runs on this thread and in its backward passes, slowest first.
std::vector<OperatorCost> profile_operators(const std::function<void()>& work);

}  // namespace pathvg::bench
