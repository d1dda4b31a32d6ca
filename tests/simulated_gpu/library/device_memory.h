#pragma once

#include "machine.h"

namespace simulated_gpu {

// Every allocation on a device is really a CPU storage, its twin.

c10::Allocator* device_allocator();
c10::Allocator* pinned_allocator();

/// What the program sees of `twin`: a pointer on that device, which crashes the host if it reads through it.
c10::DataPtr device_pointer(const Storage& twin, DeviceIndex index);
const Storage& twin_of(const Storage& storage);

void lay_out_like(const Tensor& tensor, const Tensor& model);
/// A tensor with the type and layout of `model`, over a storage that may be on another device.
Tensor tensor_over(Storage storage, const Tensor& model);

}  // namespace simulated_gpu
