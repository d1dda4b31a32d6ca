#pragma once

#include <c10/core/TensorOptions.h>

#include "pathvg/tensors/tensor_map.h"
#include "pathvg/device/options.h"

namespace pathvg {

/// RuntimeOptions, with every "auto" settled.
struct Runtime {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;  ///< Of the weights.
  bool bfloat16 = false;              ///< Whether products and convolutions are cast down.
  int loader_workers = 0;

  /// The batch size for inference: `chosen` if it is above 0, and otherwise one that suits the device.
  [[nodiscard]] int batch_size(int chosen, int on_cpu) const;
  [[nodiscard]] at::TensorOptions floats() const { return at::TensorOptions(device).dtype(dtype); }
};

/// This process's place among those on its machine.
struct LocalRank {
  int index = 0;
  int count = 1;
  bool sees_same_gpus = false;  ///< As the others. A scheduler may show each rank only its own.
  int sharing_cores = 1;        ///< How many ranks may run on this one's cores. A scheduler may give each its own.
};

/// The index of the GPU that a rank takes of the `visible` ones. `device` is auto, cuda or cuda:N.
int choose_gpu(const std::string& device, int visible, LocalRank rank);

/// How many threads load images unless the user says, for a rank with that many cores to itself.
int default_loader_workers(at::Device device, int cores);

/// Chooses the device and the precision, sets LibTorch up for them, and logs the choice.
Runtime start_runtime(const RuntimeOptions& options, LocalRank rank = {});

/// Seeds weight initialisation and dropout on a device.
void seed_device(at::Device device, uint64_t seed);

/// Turns bfloat16 autocast on or off for this thread while it lives.
class Autocast {
 public:
  Autocast(at::Device device, bool enabled);
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
  ~Autocast();

 private:
  at::DeviceType device_;
  bool was_enabled_;
};

/// What a layer with this weight computes in: bfloat16 under autocast.
at::ScalarType arithmetic_type(const Tensor& weight);

/// bfloat16 becomes float32; wider types stay.
Tensor full_precision(const Tensor& tensor);

}  // namespace pathvg
