#include "ml/tiles/lzf_filter.h"

#include <hdf5.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace pathvg::tiles {
namespace {

/// The number under which h5py has registered it with the HDF Group.
constexpr H5Z_filter_t lzf_filter_id = 32000;

/// LZF is a series of commands. One whose top three bits are 0 is followed by that many bytes and one more. Any other
/// repeats earlier output, and gives a length and a distance. Returns nothing for a damaged stream.
std::optional<std::vector<uint8_t>> unpack_lzf(std::span<const uint8_t> packed) {
  std::vector<uint8_t> bytes;
  for (size_t next = 0; next < packed.size();) {
    const size_t command = packed[next++];
    size_t length = command >> 5U;
    const size_t operands = length == 0 ? command + 1 : length == 7 ? 2 : 1;
    if (operands > packed.size() - next) return std::nullopt;
    const std::span<const uint8_t> operand = packed.subspan(next, operands);
    next += operands;
    if (length == 0) {
      bytes.insert(bytes.end(), operand.begin(), operand.end());
      continue;
    }
    length += 2 + (length == 7 ? operand[0] : 0);
    const size_t distance = ((command & 31U) << 8U) + operand.back() + 1;
    if (distance > bytes.size()) return std::nullopt;
    // The copy may overlap what it writes, so it goes byte by byte.
    for (; length > 0; --length) bytes.push_back(bytes[bytes.size() - distance]);
  }
  return bytes;
}

/// Replaces a chunk's buffer, and returns its new size, or 0 for a failure.
size_t apply_lzf(unsigned flags, size_t count, const unsigned* settings, size_t size, size_t* capacity,
                 void** buffer) noexcept {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const std::optional<std::vector<uint8_t>> bytes = unpack_lzf({static_cast<const uint8_t*>(*buffer), size});
  // The third setting is the size of a whole chunk, all of which HDF5 will read.
  if (!bytes || bytes->empty() || (count > 2 && settings[2] != 0 && settings[2] != bytes->size())) return 0;
  void* unpacked = H5allocate_memory(bytes->size(), /*clear=*/false);
  if (unpacked == nullptr) return 0;
  std::ranges::copy(*bytes, static_cast<uint8_t*>(unpacked));
  H5free_memory(*buffer);
  *buffer = unpacked;
  return *capacity = bytes->size();
}

}  // namespace

void register_lzf_filter() {
  // In a Python that has loaded h5py, this must not take the place of its filter, which can also write.
  static const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter_id, 0, 1, "lzf", nullptr, nullptr, apply_lzf};
  [[maybe_unused]] static const bool is_known = H5Zfilter_avail(lzf_filter_id) > 0 || H5Zregister(&filter) >= 0;
}

}  // namespace pathvg::tiles
