#pragma once

#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "ml/dist/rendezvous.h"
#include "pathvg/core/error.h"

namespace pathvg::dist {

/// A collective failed, most likely because another rank did.
class LostContact : public Error {
 public:
  using Error::Error;
};

/// c10d's process groups for one rank.
struct Connection {
  /// Returns once all ranks have arrived.
  Connection(RankInfo own_info, Store shared_store);
  void add_gpu(at::Device device);

  [[nodiscard]] const c10::intrusive_ptr<c10d::ProcessGroup>& group_for(const at::Tensor& tensor) const {
    return tensor.is_cpu() ? host : gpu;
  }

  RankInfo info;
  Store store;
  c10::intrusive_ptr<c10d::ProcessGroup> host;
  c10::intrusive_ptr<c10d::ProcessGroup> gpu;
};

/// Makes the backend that carries a rank's tensors on its GPU. `keys` is that backend's own part of the store.
using GpuBackendMaker = c10::intrusive_ptr<c10d::Backend>(const Connection& connection, const Store& keys);

}  // namespace pathvg::dist

/// The ranks use NCCL, unless a library in the process defines this function. The simulated GPUs of the tests do.
extern "C" pathvg::dist::GpuBackendMaker* pathvg_gpu_backend();
