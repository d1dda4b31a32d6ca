#include "ml/device/runtime.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/DeviceGuard.h>
#include <omp.h>
#include <torch/version.h>

#include <charconv>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"

namespace pathvg::device {
namespace {

bool is_cuda_build() { return at::detail::getCUDAHooks().isBuilt(); }

int gpu_count() { return is_cuda_build() ? at::detail::getCUDAHooks().deviceCount() : 0; }

void warn_of_unused_gpu() {
  if (is_cuda_build()) {
    log_warning("this CUDA build finds no usable GPU, and runs on the CPU");
  } else if (std::error_code error; fs::exists("/dev/nvidiactl", error)) {
    log_warning(
        "*** THIS MACHINE HAS AN NVIDIA GPU, BUT THIS BUILD IS CPU-ONLY *** Rebuild with ./run build --cuda 13 (or "
        "12)");
  }
}

/// Returns the N of "cuda:N", or -1 for "auto" and "cuda". Refuses any other name.
int named_gpu(const std::string& name) {
  if (name == "auto" || name == "cuda") return -1;
  constexpr std::string_view prefix = "cuda:";
  int index = -1;
  const char* end = name.data() + name.size();
  if (!name.starts_with(prefix) || std::from_chars(name.data() + prefix.size(), end, index).ptr != end || index < 0) {
    refuse("device must be auto, cpu, cuda or cuda:N, not \"{}\"", name);
  }
  return index;
}

at::Device choose_device(const std::string& name, LocalRank rank) {
  if (name == "cpu") return at::kCPU;
  named_gpu(name);  // A misspelt name is refused before anything is said about the hardware.
  const int gpus = gpu_count();
  if (name == "auto" && gpus == 0) {
    warn_of_unused_gpu();
    return at::kCPU;
  }
  if (!is_cuda_build())
    refuse("device is {}, but this build is CPU-only; rebuild with ./run build --cuda 13 (or 12)", name);
  if (gpus == 0) refuse("device is {}, but no GPU is usable; check nvidia-smi and CUDA_VISIBLE_DEVICES", name);
  return {at::kCUDA, static_cast<at::DeviceIndex>(choose_gpu(name, gpus, rank))};
}

void warn_of_untested_libtorch() {
  if (TORCH_VERSION_MAJOR != 2 || TORCH_VERSION_MINOR > 11)
    log_warning(
        "pathvg is tested with LibTorch 2.10 and 2.11, and this build has {}; run its tests before you trust it",
        TORCH_VERSION);
}

bool has_fast_bfloat16(at::Device device) {
  const c10::DeviceGuard on_device(device);
  if (device.is_cuda()) return at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

}  // namespace

const char* precision_name(const Runtime& runtime) {
  if (runtime.bfloat16) return "bf16";
  if (runtime.tf32) return "tf32";
  return runtime.dtype == at::kDouble ? "fp64" : "fp32";
}

int choose_gpu(const std::string& device, int visible, LocalRank rank) {
  const int index = named_gpu(device);
  if (index >= visible) refuse("device is {}, but only {} GPUs are visible", device, visible);
  if (rank.sees_same_gpus && index >= 0) refuse("{} ranks cannot share {}; set --device cuda", rank.count, device);
  if (index < 0 && rank.count > visible && (rank.sees_same_gpus || visible > 1)) {
    refuse(
        "{} ranks on this machine need a GPU each, and it shows {}; start fewer, and keep the global batch with "
        "--accumulate",
        rank.count, visible);
  }
  return index < 0 ? rank.index % visible : index;
}

int default_loader_workers(at::Device device, int cores) {
  // Each worker holds a batch ready, so workers past what the device can use only cost memory.
  return std::clamp(cores - 1, 1, device.is_cpu() ? 4 : 32);
}

int Runtime::batch_size(int chosen, int on_cpu) const {
  constexpr int on_gpu = 32;
  if (chosen > 0) return chosen;
  return device.is_cpu() ? on_cpu : on_gpu;
}

Runtime choose_runtime(const RuntimeOptions& options, LocalRank rank) {
  warn_of_untested_libtorch();
  Runtime runtime;
  runtime.device = choose_device(ascii_lower(trim(options.device)), rank);
  runtime.dtype = options.precision == Precision::fp64 ? at::kDouble : at::kFloat;
  runtime.bfloat16 = options.precision == Precision::bf16;
  if (options.precision == Precision::automatic) runtime.bfloat16 = has_fast_bfloat16(runtime.device);
  runtime.tf32 = options.precision == Precision::tf32 && runtime.device.is_cuda();
  const int cores = std::max(1, omp_get_num_procs() / rank.sharing_cores);
  runtime.threads = options.threads > 0 ? options.threads : std::min(at::get_num_threads(), cores);
  runtime.loader_workers =
      options.num_workers >= 0 ? options.num_workers : default_loader_workers(runtime.device, cores);
  log_info("device {}, precision {}, {} CPU threads, {} loading threads", runtime.device.str(), precision_name(runtime),
           runtime.threads, runtime.loader_workers);
  return runtime;
}

void seed_device(at::Device device, uint64_t seed) {
  at::Generator generator = at::globalContext().defaultGenerator(device);
  const std::scoped_lock lock(generator.mutex());
  generator.set_current_seed(seed);
}

}  // namespace pathvg::device
