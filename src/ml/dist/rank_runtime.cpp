#include "ml/dist/rank_runtime.h"

#include <c10/core/DeviceGuard.h>
#include <sched.h>

#include "base/core/strings.h"

namespace pathvg::dist {
namespace {

/// The cores that this process may run on, as bytes to compare.
std::string allowed_cores() {
  cpu_set_t cores{};
  ::sched_getaffinity(0, sizeof cores, &cores);
  return {reinterpret_cast<const char*>(&cores), sizeof cores};
}

device::LocalRank local_rank_of(const Group& group) {
  const int with_same_gpus = group.count_on_machine(environment("CUDA_VISIBLE_DEVICES"));
  // srun may hide GPUs through cgroups, and then each task calls its own GPU number 0.
  return {.index = group.local_rank(),
          .count = group.local_size(),
          .sees_same_gpus = with_same_gpus > 1 && !group.started_by_srun(),
          .sharing_cores = group.count_on_machine(allowed_cores())};
}

}  // namespace

device::Runtime choose_rank_runtime(const device::RuntimeOptions& options, const Group& group) {
  const device::Runtime runtime = device::choose_runtime(options, local_rank_of(group));
  const c10::DeviceGuard on_own_device(runtime.device);
  group.use_device(runtime.device);
  return runtime;
}

slide::Turns turns_of(const Group& group) {
  return {static_cast<size_t>(group.rank()), static_cast<size_t>(group.size()),
          std::bind_front(&Group::gather, &group)};
}

}  // namespace pathvg::dist
