#include "pathvg/device/runtime.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/autocast_mode.h>
#include <omp.h>

#include <charconv>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/device/allocator.h"

namespace pathvg {
namespace {

bool is_cuda_build() { return at::detail::getCUDAHooks().isBuilt(); }

int gpu_count() { return is_cuda_build() ? at::detail::getCUDAHooks().deviceCount() : 0; }

void warn_of_idle_gpu() {
  if (is_cuda_build()) {
    logger().warn("this CUDA build finds no usable GPU, and runs on the CPU");
  } else if (std::error_code error; fs::exists("/dev/nvidiactl", error)) {
    logger().warn(
        "*** THIS MACHINE HAS AN NVIDIA GPU, BUT THIS BUILD IS CPU-ONLY *** Rebuild with ./run build --cuda 13 (or "
        "12)");
  }
}

/// -1 if `name` leaves the choice of GPU open.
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
    warn_of_idle_gpu();
    return at::kCPU;
  }
  if (!is_cuda_build())
    refuse("device is {}, but this build is CPU-only; rebuild with ./run build --cuda 13 (or 12)", name);
  if (gpus == 0) refuse("device is {}, but no GPU is usable; check nvidia-smi and CUDA_VISIBLE_DEVICES", name);
  return {at::kCUDA, static_cast<at::DeviceIndex>(choose_gpu(name, gpus, rank))};
}

bool has_fast_bfloat16(at::Device device) {
  if (device.is_cuda()) return at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

}  // namespace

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

void RuntimeOptions::declare(OptionSet& set) {
  set.begin_group("Hardware");
  set.add("device", &device, "auto (a GPU if there is one), cpu, cuda or cuda:N").incidental();
  set.add("precision", &precision, "Arithmetic; auto is bf16 where the hardware has it, and tf32 is fp32 on a CPU")
      .choices({"auto", "bf16", "tf32", "fp32", "fp64"});
  set.add("threads", &threads, "CPU threads of each rank; 0 shares out the cores").range(0, 1024).incidental();
  set.add("num_workers", &num_workers,
          "Threads of each rank that load images; -1 is the rank's cores less one, up to 4 without a GPU and 32 with "
          "one")
      .range(-1, 256)
      .incidental();
}

Runtime start_runtime(const RuntimeOptions& options, LocalRank rank) {
  Runtime runtime;
  runtime.device = choose_device(ascii_lower(trim(options.device)), rank);
  if (runtime.device.is_cuda()) at::accelerator::setDeviceIndex(runtime.device.index());
  runtime.dtype = options.precision == "fp64" ? at::kDouble : at::kFloat;
  runtime.bfloat16 = options.precision == "bf16" || (options.precision == "auto" && has_fast_bfloat16(runtime.device));
  const int cores = std::max(1, omp_get_num_procs() / rank.sharing_cores);
  runtime.loader_workers =
      options.num_workers >= 0 ? options.num_workers : default_loader_workers(runtime.device, cores);

  at::set_num_threads(options.threads > 0 ? options.threads : std::min(at::get_num_threads(), cores));
  const bool tf32 = options.precision == "tf32" && runtime.device.is_cuda();
  at::globalContext().setAllowTF32CuDNN(tf32 || runtime.bfloat16);
  // Not with bfloat16, where the products that stay in float32 are those that need its precision.
  if (runtime.device.is_cuda()) at::globalContext().setAllowTF32CuBLAS(tf32);
  at::globalContext().setBenchmarkCuDNN(true);
  keep_freed_memory();

  const std::string unmixed = tf32 || runtime.dtype == at::kDouble ? options.precision : "fp32";
  logger().info("device {}, precision {}, {} CPU threads, {} loading threads", runtime.device.str(),
                runtime.bfloat16 ? "bf16" : unmixed, at::get_num_threads(), runtime.loader_workers);
  return runtime;
}

void seed_device(at::Device device, uint64_t seed) {
  at::Generator generator = at::globalContext().defaultGenerator(device);
  const std::scoped_lock lock(generator.mutex());
  generator.set_current_seed(seed);
}

Autocast::Autocast(at::Device device, bool enabled)
    : device_(device.type()), was_enabled_(at::autocast::is_autocast_enabled(device_)) {
  at::autocast::set_autocast_dtype(device_, at::kBFloat16);
  at::autocast::set_autocast_enabled(device_, enabled);
  at::autocast::increment_nesting();
}

Autocast::~Autocast() {
  // The cache holds cast weights, which the next update makes stale.
  if (at::autocast::decrement_nesting() == 0) at::autocast::clear_cache();
  at::autocast::set_autocast_enabled(device_, was_enabled_);
}

at::ScalarType arithmetic_type(const Tensor& weight) {
  return at::autocast::is_autocast_enabled(weight.device().type()) ? at::kBFloat16 : weight.scalar_type();
}

Tensor full_precision(const Tensor& tensor) {
  return tensor.scalar_type() == at::kBFloat16 ? tensor.to(at::kFloat) : tensor;
}

}  // namespace pathvg
