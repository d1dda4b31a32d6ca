#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pathvg {

struct OperatorCost {
  std::string name;
  double seconds = 0;  ///< On the host, without the operators that it calls.
  double flops = 0;    ///< Of convolutions, matrix products and attention alone.
};

/// The LibTorch operators that `work` runs on this thread and in its backward passes, slowest first.
std::vector<OperatorCost> profile_operators(const std::function<void()>& work);

}  // namespace pathvg
