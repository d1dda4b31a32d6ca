// What LibTorch asks of a CUDA build, apart from kernels.
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "device_memory.h"

namespace simulated_gpu {
namespace {

thread_local std::array<c10::StreamId, gpu_count> current_streams{};

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return at::kCUDA; }
  DeviceIndex deviceCount() const noexcept override { return gpu_count; }
  Device getDevice() const override { return {at::kCUDA, current}; }
  void setDevice(Device device) const override { use(current = resolve(device.index())); }
  /// Guards restore the earlier device with this. As in PyTorch, that opens no context.
  void uncheckedSetDevice(Device device) const noexcept override { current = device.index(); }
  Device exchangeDevice(Device device) const override {
    const Device earlier = getDevice();
    setDevice(device);
    return earlier;
  }

  // Streams are only names, and events have always happened, because every kernel has finished when it returns.
  static Stream stream(Device device, c10::StreamId id) {
    return Stream(Stream::UNSAFE, {at::kCUDA, resolve(device.index())}, id);
  }
  Stream getStream(Device device) const override { return stream(device, current_streams[resolve(device.index())]); }
  Stream getDefaultStream(Device device) const override { return stream(device, 0); }
  Stream getStreamFromGlobalPool(Device device, bool) const override { return getNewStream(device, 0); }
  Stream getNewStream(Device device, int) const override {
    static std::atomic<c10::StreamId> last = 0;
    use(device.index());
    return stream(device, ++last);
  }
  Stream exchangeStream(Stream next) const override {
    return stream(next.device(), std::exchange(current_streams[next.device_index()], next.id()));
  }
  bool queryStream(const Stream&) const override { return true; }
  /// The model works on the default stream. A loading thread that waits for the copies on its own holds nothing up.
  void synchronizeStream(const Stream& which) const override { use(which.device_index()).waits += which.id() == 0; }
  void synchronizeDevice(DeviceIndex index) const override { ++use(index).waits; }
  void record(void**, const Stream&, DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const Stream&) const override {}
  bool queryEvent(void*) const override { return true; }
  void synchronizeEvent(void*) const override { ++use(current).waits; }
};

struct Hooks final : at::CUDAHooksInterface {
  explicit Hooks(at::CUDAHooksArgs) {}
  void init() const override { start_driver(); }
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasCUDA() const override { return true; }
  bool supportsBFloat16ConvolutionWithCuDNNv8() const override { return true; }
  int getNumGPUs() const override { return deviceCount(); }
  DeviceIndex deviceCount() const override {
    start_driver();
    return gpu_count;
  }
  DeviceIndex current_device() const override { return current; }
  DeviceIndex getCurrentDevice() const override { return current; }
  bool hasPrimaryContext(DeviceIndex index) const override { return machine().gpus[resolve(index)].has_context; }
  void deviceSynchronize(DeviceIndex index) const override { ++use(index).waits; }
  c10::Allocator* getCUDADeviceAllocator() const override { return device_allocator(); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return pinned_allocator(); }
  bool isPinnedPtr(const void* data) const override {
    const std::scoped_lock lock(machine().mutex);
    return machine().pinned.contains(data);
  }
  const at::Generator& getDefaultGenerator(DeviceIndex index) const override {
    return machine().gpus[resolve(index)].generator;
  }
};

[[maybe_unused]] const bool has_hooks = [] {
  at::CUDAHooksRegistry()->Register("CUDAHooks", at::RegistererCUDAHooksRegistry::DefaultCreator<Hooks>);
  c10::impl::registerDeviceGuard(at::kCUDA, new Guard);
  c10::SetAllocator(at::kCUDA, device_allocator());
  return true;
}();

}  // namespace
}  // namespace simulated_gpu
