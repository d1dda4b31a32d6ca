#pragma once

#include "pathvg/bench/operators.h"
#include "pathvg/device/runtime.h"

namespace pathvg {

struct Measurement {
  double seconds = 0;     ///< The median call.
  double flops = 0;       ///< Of one call.
  double peak_bytes = 0;  ///< The process's resident memory at its highest so far, or a GPU's allocated memory.
  std::vector<OperatorCost> operators;
};

/// Makes `calls` calls of `work` to warm up, as many under the clock `repeats` times, and one to list its operators.
Measurement measure(const std::function<void()>& work, const Runtime& runtime, int repeats, int calls = 1);

/// FLOP/s of a large 3x3 convolution in the runtime's precision, which stands for the most that the device can do.
double convolution_rate(const Runtime& runtime);

}  // namespace pathvg
