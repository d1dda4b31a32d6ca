#include "apps/bench/measure.h"

#include <ATen/DeviceAccelerator.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/core/progress.h"
#include "ml/device/autocast.h"
#include "ml/nn/conv_norm.h"

namespace pathvg::bench {
namespace {

double peak_bytes(at::Device device) {
  if (device.is_cuda())
    return static_cast<double>(at::accelerator::getDeviceStats(device.index()).allocated_bytes[0].peak);
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss);
}

}  // namespace

Measurement measure(const std::function<void()>& work, const device::Runtime& runtime, int repeats, int calls) {
  const auto timed = [&] {
    const Stopwatch watch;
    for (int call = 0; call < calls; ++call) work();
    if (runtime.device.is_cuda()) at::accelerator::synchronizeDevice(runtime.device.index());
    return watch.seconds() / calls;
  };
  timed();
  std::vector<double> times(repeats);
  std::ranges::generate(times, timed);
  std::ranges::sort(times);
  Measurement result{.seconds = (times[(repeats - 1) / 2] + times[repeats / 2]) / 2,
                     .peak_bytes = peak_bytes(runtime.device),
                     .operators = {}};
  result.operators = profile_operators(work);
  for (const OperatorCost& cost : result.operators) result.flops += cost.flops;
  return result;
}

double convolution_rate(const device::Runtime& runtime) {
  constexpr int64_t channels = 256;
  nn::ConvNorm layer(nn::ConvShape{channels, channels, 3}, nn::Norm::frozen_batch);
  layer->to(runtime.device, runtime.dtype);
  layer->eval();
  const at::NoGradGuard no_gradients;
  const device::Autocast cast(runtime.device, runtime.bfloat16);
  const Tensor map = at::randn({runtime.device.is_cuda() ? 256 : 4, 64, 64, channels}, runtime.floats())
                         .to(runtime.bfloat16 ? at::kBFloat16 : runtime.dtype)
                         .permute({0, 3, 1, 2});
  const Measurement result = measure([&] { layer(map); }, runtime, 9);
  return result.flops / result.seconds;
}

}  // namespace pathvg::bench
