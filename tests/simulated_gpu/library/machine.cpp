#include "machine.h"

#include <nlohmann/json.hpp>
#include <pthread.h>
#include <unistd.h>

#include <fstream>

namespace simulated_gpu {
namespace {

void report() {
  const char* path = std::getenv("SIMULATED_GPU_REPORT");
  if (path == nullptr || !machine().driver_started) return;
  const std::scoped_lock lock(machine().mutex);
  nlohmann::json gpus;
  for (const Gpu& gpu : machine().gpus) {
    gpus.push_back({{"has_context", gpu.has_context.load()},
                    {"kernels", gpu.kernels.load()},
                    {"waits", gpu.waits.load()},
                    {"blocking_uploads", gpu.blocking_uploads.load()},
                    {"uploaded_bytes", gpu.uploaded_bytes.load()},
                    {"tf32_products", gpu.tf32_products.load()},
                    {"ieee_products", gpu.ieee_products.load()},
                    {"peak_bytes", gpu.memory.peak},
                    {"operators", gpu.operators}});
  }
  // Written in one piece, since several ranks may share the file.
  std::ofstream(path, std::ios::app) << nlohmann::json{{"gpus", gpus}}.dump() + '\n';
}

[[maybe_unused]] const bool watches_process = [] {
  ::pthread_atfork(nullptr, nullptr, [] { machine().forked_too_late = machine().driver_started.load(); });
  return std::atexit(report) == 0;
}();

}  // namespace

Machine& machine() {
  static auto* const only = new Machine;  // Never destroyed, since tensors outlive this library's statics.
  return *only;
}

DeviceIndex resolve(DeviceIndex index) {
  TORCH_CHECK(index < gpu_count, "CUDA error: invalid device ordinal");
  return index < 0 ? current : index;
}

void start_driver() {
  TORCH_CHECK(!machine().forked_too_late, "CUDA error: initialization error (CUDA was used before a fork)");
  machine().driver_started = true;
}

Gpu& use(DeviceIndex index) {
  start_driver();
  Gpu& gpu = machine().gpus[resolve(index)];
  gpu.has_context = true;
  return gpu;
}

}  // namespace simulated_gpu

/// Replaces the C library's function, because ranks end with it, and it skips the handlers of atexit.
extern "C" void _Exit(int status) noexcept try {
  simulated_gpu::report();
  ::_exit(status);
} catch (...) {
  ::_exit(EXIT_FAILURE);
}
