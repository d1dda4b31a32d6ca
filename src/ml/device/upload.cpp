#include "ml/device/upload.h"

#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <mutex>
#include <unordered_map>

namespace pathvg::device {
namespace {

/// The stream for uploads to a device. It is always the same one, because the GPU allocator keeps separate memory for
/// each stream. It comes from the high-priority pool, so that it is never one of NCCL's streams.
c10::Stream copy_stream(const c10::impl::VirtualGuardImpl& backend, at::Device device) {
  static std::mutex mutex;
  static std::unordered_map<at::Device, c10::Stream> streams;
  const std::scoped_lock lock(mutex);
  return streams.try_emplace(device, backend.getStreamFromGlobalPool(device, /*isHighPriority=*/true)).first->second;
}

}  // namespace

void upload(std::span<Tensor* const> tensors, at::Device device) {
  if (device.is_cpu()) return;
  const c10::impl::VirtualGuardImpl backend(device.type());
  const c10::Stream side = copy_stream(backend, device);
  const c10::StreamGuard guard(side);
  for (Tensor* tensor : tensors) {
    if (!tensor->defined()) continue;
    *tensor = tensor->to(device, /*non_blocking=*/true);
    // Without this, the allocator could reuse the memory for a later copy while the model still reads it.
    tensor->record_stream(backend.getDefaultStream(device));
  }
  side.synchronize();
}

}  // namespace pathvg::device
