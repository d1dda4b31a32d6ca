#pragma once

#include <deque>
#include <limits>
#include <string>
#include <variant>
#include <vector>

#include "pathvg/core/json.h"

namespace pathvg {

/// One setting, bound to the field that holds it. The field's initial value is the default.
class Option {
 public:
  using Field = std::variant<bool*, int*, double*, std::string*, std::vector<std::string>*>;

  Option(std::string name, Field field, std::string help, std::string group);

  /// Both ends included.
  Option& range(double low, double high = std::numeric_limits<int>::max());
  /// Matched without regard to letter case.
  Option& choices(std::vector<std::string> names);
  /// Says where or how fast, not what: it may change when a run resumes.
  Option& incidental();

  /// Takes a value of the field's type, or text that spells one.
  void assign(const Json& value) const;
  [[nodiscard]] Json value() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& group() const { return group_; }
  /// With the choices, if there are any.
  [[nodiscard]] std::string help() const;
  [[nodiscard]] bool is_switch() const { return std::holds_alternative<bool*>(field_); }
  /// Its flag may be given several times.
  [[nodiscard]] bool is_list() const { return std::holds_alternative<std::vector<std::string>*>(field_); }
  [[nodiscard]] bool is_incidental() const { return incidental_; }

 private:
  [[nodiscard]] bool to_switch(const Json& value) const;
  [[nodiscard]] double to_number(const Json& value, bool whole) const;
  [[nodiscard]] std::string to_text(const Json& value) const;

  std::string name_;
  Field field_;
  std::string help_;
  std::string group_;
  double low_ = 0;
  double high_ = std::numeric_limits<int>::max();
  std::vector<std::string> choices_;
  bool incidental_ = false;
};

/// Declarations that feed the config file, the flags, --help and the reference page alike.
/// The struct that was declared must outlive the set.
class OptionSet {
 public:
  OptionSet() = default;
  template <class Options>
  explicit OptionSet(Options& options) {
    options.declare(*this);
  }

  /// The heading of the options added next.
  void begin_group(std::string name) { group_ = std::move(name); }
  /// Numbers may not be negative unless given a range.
  Option& add(std::string name, Option::Field field, std::string help);

  /// Assigns each key of an object; an unknown one is refused with the nearest known one.
  void assign(const Json& values) const;
  [[nodiscard]] Json values() const;

  [[nodiscard]] const Option* find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const std::deque<Option>& all() const { return options_; }

 private:
  std::deque<Option> options_;
  std::string group_ = "Options";
};

}  // namespace pathvg
