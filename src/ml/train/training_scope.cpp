#include "ml/train/training_scope.h"

#include <c10/core/DefaultDtype.h>

#include "base/core/fail.h"

namespace pathvg::train {
namespace {

std::unique_lock<std::mutex> claim_generators() {
  static std::mutex mutex;
  std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock)
    refuse(
        "another run is training in this process, and the two would share their random numbers; use a process for "
        "each");
  if (c10::get_default_dtype_as_scalartype() != at::kFloat)
    refuse("PyTorch's default dtype has been changed; set it back to float32 to train, and use precision for another");
  return lock;
}

}  // namespace

TrainingScope::TrainingScope(at::Device device) : only_run_(claim_generators()), generators_(device) {}

}  // namespace pathvg::train
