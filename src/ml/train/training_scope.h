#pragma once

#include <mutex>

#include "ml/device/runtime_scope.h"

namespace pathvg::train {

/// A run's first weights and its dropout come from LibTorch's generators, of which a process has one set. This keeps
/// them for one run from before its model is made, and gives them back to the host program as they were. It refuses
/// whatever would make the run differ from that of the pathvg program with the same seed.
class TrainingScope {
 public:
  explicit TrainingScope(at::Device device);

 private:
  std::unique_lock<std::mutex> only_run_;
  device::GeneratorScope generators_;
};

}  // namespace pathvg::train
