#include "pathvg/tensors/mapped_file.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "pathvg/core/fail.h"

namespace pathvg {

Tensor map_file(const fs::path& path) {
  const File file = open_input(path);
  const size_t size = fs::file_size(path);
  if (size == 0) refuse("{}: the file is empty", path.string());
#ifdef PATHVG_FUZZING
  // ASan sees a read past the end of a block of the heap, but not past that of a mapped file.
  void* block = std::malloc(size);
  if (std::fread(block, 1, size, file.get()) != size) std::abort();
  return at::from_blob(block, {static_cast<int64_t>(size)}, std::free, at::kByte);
#endif
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, ::fileno(file.get()), 0);
  if (memory == MAP_FAILED) fail("{}: cannot be mapped: {}", path.string(), std::strerror(errno));
  return at::from_blob(memory, {static_cast<int64_t>(size)}, [size](void* start) { ::munmap(start, size); }, at::kByte);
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

}  // namespace pathvg
