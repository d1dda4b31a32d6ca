#pragma once

#include <c10/core/TensorOptions.h>

#include "ml/device/options.h"
#include "ml/tensors/tensor_map.h"

namespace pathvg::device {

/// RuntimeOptions, with every "auto" settled.
struct Runtime {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;  ///< The type of the model's weights.
  bool bfloat16 = false;              ///< Whether matrix products and convolutions run in bfloat16.
  bool tf32 = false;                  ///< Whether a GPU may round float32 products to TensorFloat-32.
  int threads = 0;                    ///< The CPU threads that compute; 0 keeps the calling thread's number.
  int loader_workers = 0;

  /// The batch size for inference: `chosen` if it is above 0, and otherwise one that suits the device.
  [[nodiscard]] int batch_size(int chosen, int on_cpu) const;
  [[nodiscard]] at::TensorOptions floats() const { return at::TensorOptions(device).dtype(dtype); }
};

/// The value of --precision that gives this runtime's arithmetic.
const char* precision_name(const Runtime& runtime);

/// This process's place among the ranks that run on the same machine.
struct LocalRank {
  int index = 0;
  int count = 1;
  /// Whether all these ranks see the same GPUs. A scheduler may show each rank only its own.
  bool sees_same_gpus = false;
  int sharing_cores = 1;  ///< How many ranks share this rank's cores. A scheduler may give each rank its own.
};

/// Chooses which of the `visible` GPUs a rank uses, and returns its index. `device` is auto, cuda or cuda:N.
int choose_gpu(const std::string& device, int visible, LocalRank rank);

/// The default number of image-loading threads, for a rank that has `cores` cores to itself.
int default_loader_workers(at::Device device, int cores);

/// Chooses the device, the precision and the threads, and logs the choice. It changes nothing: RuntimeScope applies it.
Runtime choose_runtime(const RuntimeOptions& options, LocalRank rank = {});

/// Seeds weight initialisation and dropout on a device.
void seed_device(at::Device device, uint64_t seed);

}  // namespace pathvg::device
