#pragma once

#include "apps/bench/operators.h"
#include "ml/device/runtime.h"

namespace pathvg::bench {

struct Measurement {
  double seconds = 0;     ///< The median time of one call.
  double flops = 0;       ///< The floating-point operations in one call.
  double peak_bytes = 0;  ///< The process's resident memory at its highest so far, or a GPU's allocated memory.
  std::vector<OperatorCost> operators;
};

/// Times `work` in rounds of `calls` calls: one round to warm up, and then `repeats` timed rounds. One more call lists
/// its operators.
Measurement measure(const std::function<void()>& work, const device::Runtime& runtime, int repeats, int calls = 1);

/// FLOP/s of a large 3x3 convolution in the runtime's precision, which stands for the most that the device can do.
double convolution_rate(const device::Runtime& runtime);

}  // namespace pathvg::bench
