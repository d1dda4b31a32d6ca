// Two simulated CUDA devices for a program that links the CPU-only LibTorch. With this library in LD_PRELOAD, the
// program takes its CUDA path, and the CPU's kernels do the arithmetic. docs/architecture.md says what that can show.
//
//   SIMULATED_GPU_REPORT=FILE  At exit, append a line of JSON to FILE with what each device did.
//   SIMULATED_GPU_BYTES=N      Give each device only N bytes of memory.
#pragma once

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/Tensor.h>
#include <c10/core/CachingDeviceAllocator.h>

#include <array>
#include <map>
#include <set>

namespace simulated_gpu {

using at::Tensor;
using c10::Device, c10::DeviceIndex, c10::Storage, c10::Stream;

constexpr DeviceIndex gpu_count = 2;

struct Gpu {
  std::atomic<bool> has_context = false;  ///< Set by whatever would cost a real GPU a context.
  std::atomic<int64_t> kernels = 0, waits = 0, blocking_uploads = 0, uploaded_bytes = 0;
  /// Matrix products and convolutions in float32, by whether a card would have used TF32 for them.
  std::atomic<int64_t> tf32_products = 0, ieee_products = 0;
  at::Generator generator = at::detail::createCPUGenerator();
  c10::CachingAllocator::Stat memory;        ///< Guarded by Machine::mutex.
  std::map<std::string, int64_t> operators;  ///< Guarded by Machine::mutex.
};

struct Machine {
  std::mutex mutex;
  std::array<Gpu, gpu_count> gpus;
  std::set<const void*> pinned;
  std::atomic<bool> driver_started = false, forked_too_late = false;
};

Machine& machine();

/// The calling thread's current device.
inline thread_local DeviceIndex current = 0;

/// An index of -1 means the current device.
DeviceIndex resolve(DeviceIndex index);
void start_driver();
/// Opens a context on the device, if it has none.
Gpu& use(DeviceIndex index);

}  // namespace simulated_gpu
