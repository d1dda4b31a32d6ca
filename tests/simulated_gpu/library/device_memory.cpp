#include "device_memory.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

namespace simulated_gpu {
namespace {

/// Set in every device pointer that the program sees. Nothing is mapped there, so reading through one crashes.
constexpr uintptr_t poison = uintptr_t{1} << 54;

/// The owner of a device allocation, which is really the CPU storage `twin`.
struct Block {
  Storage twin;
  Gpu* gpu;
  size_t bytes;
};

void free_block(void* context) {
  const std::unique_ptr<Block> block(static_cast<Block*>(context));
  const std::scoped_lock lock(machine().mutex);
  block->gpu->memory.decrease(block->bytes);
}

struct DeviceAllocator final : c10::DeviceAllocator {
  c10::DataPtr allocate(size_t bytes) override {
    return device_pointer(Storage({}, static_cast<int64_t>(bytes), c10::GetCPUAllocator(), /*resizable=*/true),
                          current);
  }
  void copy_data(void*, const void*, size_t) const override { TORCH_CHECK(false, "lazy clones are not simulated"); }
  bool initialized() override { return true; }
  void emptyCache(c10::MempoolId_t) override {}
  void recordStream(const c10::DataPtr&, Stream) override {}
  void resetAccumulatedStats(DeviceIndex) override {}
  void resetPeakStats(DeviceIndex index) override {
    const std::scoped_lock lock(machine().mutex);
    machine().gpus[resolve(index)].memory.reset_peak();
  }
  c10::CachingDeviceAllocator::DeviceStats getDeviceStats(DeviceIndex index) override {
    const std::scoped_lock lock(machine().mutex);
    c10::CachingDeviceAllocator::DeviceStats stats;
    stats.allocated_bytes[0] = machine().gpus[resolve(index)].memory;
    return stats;
  }
};

struct PinnedAllocator final : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    use(current);  // Pinning opens a context on the thread's current device.
    void* data = c10::alloc_cpu(bytes);
    const std::scoped_lock lock(machine().mutex);
    machine().pinned.insert(data);
    return {data, data, release, at::kCPU};
  }
  static void release(void* data) {
    const std::scoped_lock lock(machine().mutex);
    machine().pinned.erase(data);
    c10::free_cpu(data);
  }
  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }
};

}  // namespace

c10::Allocator* device_allocator() {
  static auto* const allocator = new DeviceAllocator;
  return allocator;
}

c10::Allocator* pinned_allocator() {
  static auto* const allocator = new PinnedAllocator;
  return allocator;
}

c10::DataPtr device_pointer(const Storage& twin, DeviceIndex index) {
  static const char* const limit = std::getenv("SIMULATED_GPU_BYTES");
  Gpu& gpu = use(index);
  const size_t bytes = twin.nbytes();
  const std::scoped_lock lock(machine().mutex);
  TORCH_CHECK_WITH(OutOfMemoryError, limit == nullptr || gpu.memory.current + bytes <= std::stoull(limit),
                   "CUDA out of memory. Tried to allocate ", bytes, " bytes");
  gpu.memory.increase(bytes);
  const uintptr_t address = bytes == 0 ? 0 : reinterpret_cast<uintptr_t>(twin.data()) | poison;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is meant to be unusable.
  return {reinterpret_cast<void*>(address), new Block{twin, &gpu, bytes}, free_block, Device(at::kCUDA, index)};
}

const Storage& twin_of(const Storage& storage) {
  const auto* block = storage.data_ptr().cast_context<Block>(free_block);
  TORCH_CHECK(block != nullptr, "the simulated GPU did not allocate this storage");
  return block->twin;
}

void lay_out_like(const Tensor& tensor, const Tensor& model) {
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(model.sizes(), model.strides(), model.storage_offset());
}

Tensor tensor_over(Storage storage, const Tensor& model) {
  const c10::DispatchKeySet keys(storage.device().is_cpu() ? c10::DispatchKey::CPU : c10::DispatchKey::CUDA);
  Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(std::move(storage), keys, model.dtype());
  lay_out_like(tensor, model);
  tensor._set_conj(model.is_conj());
  tensor._set_neg(model.is_neg());
  return tensor;
}

}  // namespace simulated_gpu
