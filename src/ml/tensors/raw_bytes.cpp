#include "ml/tensors/raw_bytes.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <cerrno>
#include <cstring>

#include "base/core/mapped_file.h"

namespace pathvg::tensors {

Tensor map_file(const fs::path& path) {
  const MappedFile file(path);
  // The deleter's copy of the mapping keeps it alive for as long as the tensor.
  return at::from_blob(file.data(), {std::ssize(file.bytes())}, [file](void* /*start*/) {}, at::kByte);
}

std::string_view bytes_of(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes()};
}

Tensor typed_slice(const Tensor& bytes, size_t offset, size_t size, at::ScalarType type) {
  if (size == 0) return at::empty({0}, type);
  const auto count = static_cast<int64_t>(size / c10::elementSize(type));
  void* start = bytes.data_ptr<uint8_t>() + offset;
  if (offset % c10::elementSize(type) == 0) return at::from_blob(start, {count}, [bytes](void*) {}, type);
  Tensor copy = at::empty({count}, type);
  std::memcpy(copy.data_ptr(), start, size);
  return copy;
}

}  // namespace pathvg::tensors
