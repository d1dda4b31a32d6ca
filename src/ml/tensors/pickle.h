#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace pathvg::tensors {

/// A Python value as inert data. A class or function is only its name, and a call of one is only a
/// record of its arguments: nothing is ever looked up or run.
struct PickleValue {
  enum class Kind : uint8_t { none, integer, real, text, bytes, sequence, dict, global, call, persistent_id };

  Kind kind = Kind::none;
  int64_t integer = 0;
  double real = 0;
  /// Points into the pickle's bytes. For a global or a call, "module\nname".
  std::string_view text;
  /// A sequence's items; a dict's keys and values in turn; a call's arguments; an id's fields.
  std::vector<PickleValue*> items;
  /// The state that the pickle sets on the object that a call would make; may be null.
  const PickleValue* attributes = nullptr;

  /// A dict's value for a text key, or null.
  [[nodiscard]] const PickleValue* find(std::string_view key) const;
};

/// One pickle of protocol 2 to 5. The bytes must outlive it.
class Pickle {
 public:
  /// Parses the pickle at the start of `bytes`, and moves their start past it.
  explicit Pickle(std::string_view& bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;
  ~Pickle() = default;

  [[nodiscard]] const PickleValue& root() const { return *root_; }
  [[nodiscard]] const std::deque<PickleValue>& values() const { return values_; }

 private:
  class Parser;

  // Owns every value in one flat list, so that freeing cycles or deep nesting needs no recursion.
  std::deque<PickleValue> values_;
  std::deque<std::string> names_;
  PickleValue* root_ = nullptr;
};

}  // namespace pathvg::tensors
