#include "ml/device/allocator.h"

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>

#include <climits>
#include <cstdlib>

namespace pathvg::device {
namespace {

constexpr size_t tensor_alignment = 64;
constexpr size_t huge_page = size_t{2} << 20;

/// The distance to the next multiple of `step`, from 1 to `step`. It is never 0, so an aligned address always has a
/// spare byte before it.
size_t to_next_multiple(const uint8_t* address, size_t step) {
  return step - reinterpret_cast<uintptr_t>(address) % step;
}

/// LibTorch's allocator uses posix_memalign, which searches for a larger block than it hands out. A freed block is then
/// too small for the same request, and the heap fills with holes. This allocator aligns the data inside a plain malloc
/// block, and stores the offset in the byte before the data, where release() finds it.
class BlockAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    if (bytes == 0) return {nullptr, nullptr, release, c10::kCPU};
    auto* block = static_cast<uint8_t*>(std::malloc(bytes + tensor_alignment));
    TORCH_CHECK_WITH(OutOfMemoryError, block != nullptr, "not enough memory for a tensor of ", bytes, " bytes");
    // Ask for huge pages for the whole ones that lie inside a large block, which saves page faults.
    if (bytes >= 2 * huge_page) {
      const size_t before = to_next_multiple(block, huge_page);
      ::madvise(block + before, (bytes - before) / huge_page * huge_page, MADV_HUGEPAGE);
    }
    uint8_t* data = block + to_next_multiple(block, tensor_alignment);
    data[-1] = static_cast<uint8_t>(data - block);
    return {data, data, release, c10::kCPU};
  }

  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void* to, const void* from, size_t bytes) const override { default_copy_data(to, from, bytes); }

 private:
  static void release(void* memory) {
    if (auto* data = static_cast<uint8_t*>(memory); data != nullptr) std::free(data - data[-1]);
  }
};

}  // namespace

void keep_freed_memory() {
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

void use_block_allocator() {
  // Never destroyed, since LibTorch frees its caches after our statics are gone.
  static auto* const allocator = new BlockAllocator;
  c10::SetCPUAllocator(allocator, /*priority=*/1);
}

}  // namespace pathvg::device
