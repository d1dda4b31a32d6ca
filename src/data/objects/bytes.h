#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "base/core/fail.h"

namespace pathvg::objects {

// Numbers as this machine holds them, which is little-endian wherever pathvg runs.

class ByteWriter {
 public:
  template <class... Values>
    requires(std::is_trivially_copyable_v<Values> && ...)
  void put(const Values&... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  }

  /// A string, or a vector of plain values, with its length.
  template <class List>
  void put_list(const List& list) {
    put(static_cast<uint32_t>(list.size()));
    bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
  }

  std::string bytes;
};

/// Refuses to read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void get(Values&... values) {
    (std::memcpy(&values, take(sizeof values), sizeof values), ...);
  }

  template <class List>
  void get_list(List& list) {
    uint32_t length = 0;
    get(length);
    const char* first = take(length * sizeof list[0]);
    list.resize(length);
    std::copy_n(first, length * sizeof list[0], reinterpret_cast<char*>(list.data()));
  }

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

 private:
  const char* take(size_t count) {
    if (count > rest_.size()) refuse("is cut short or damaged");
    return std::exchange(rest_, rest_.substr(count)).data();
  }

  std::string_view rest_;
};

}  // namespace pathvg::objects
