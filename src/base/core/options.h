#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "base/core/json.h"

namespace pathvg {

/// Reads and writes a field of any enum type through the index of its value.
struct EnumField {
  std::function<size_t()> get;
  std::function<void(size_t)> set;
};

/// One setting, bound to the field that holds it. The field's initial value is the default.
class Option {
 public:
  /// A list of numbers is written with commas, as in "20,40". A list of texts is a flag that may be repeated.
  using Field = std::variant<bool*, int*, double*, std::string*, fs::path*, std::vector<double>*,
                             std::vector<std::string>*, EnumField>;

  Option(std::string name, Field field, std::string help, std::string group);

  /// Limits a number to the range from `low` to `high`, both included.
  Option& range(double low, double high = std::numeric_limits<int>::max());
  /// Limits a text to one of `names`, which are in lower case. The user may write them in any letter case.
  Option& choices(std::vector<std::string> names);
  /// Lets a text be other than its choices too. `what` ends the list in the help, as in "or a folder".
  Option& or_else(std::string what);
  /// Marks a setting that says where or how fast the work is done, not what is computed, so that it may change when a
  /// run resumes.
  Option& incidental();

  /// Lets the command line take the value without its flag.
  Option& positional() {
    positional_ = true;
    return *this;
  }

  /// Takes a value of the field's type, or text that spells one.
  void assign(const Json& value) const;
  [[nodiscard]] Json value() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& group() const { return group_; }
  /// The help text, followed by the choices if there are any.
  [[nodiscard]] std::string help() const;
  [[nodiscard]] const Field& field() const { return field_; }
  [[nodiscard]] bool is_switch() const { return std::holds_alternative<bool*>(field_); }
  /// Whether the option's flag may be given several times.
  [[nodiscard]] bool is_list() const { return std::holds_alternative<std::vector<std::string>*>(field_); }
  [[nodiscard]] bool is_incidental() const { return incidental_; }
  [[nodiscard]] bool is_positional() const { return positional_; }

 private:
  [[nodiscard]] bool to_switch(const Json& value) const;
  [[nodiscard]] double to_number(const Json& value, bool whole) const;
  [[nodiscard]] std::string to_text(const Json& value) const;
  [[nodiscard]] std::vector<double> to_numbers(const Json& value) const;

  std::string name_;
  Field field_;
  std::string help_;
  std::string group_;
  double low_ = 0;
  double high_ = std::numeric_limits<int>::max();
  std::vector<std::string> choices_;
  std::string other_values_;
  bool incidental_ = false;
  bool positional_ = false;
};

/// Where a setting's value comes from. Each source wins over those before it.
enum class Source : uint8_t { built_in, checkpoint, config, flag };

/// Declarations that feed the config file, the flags, --help and the reference page alike.
/// The struct that was declared must outlive the set.
class OptionSet {
 public:
  OptionSet() = default;
  template <class Options>
  explicit OptionSet(Options& options) {
    options.declare(*this);
  }

  /// Sets the help heading under which the options added next are listed.
  void begin_group(std::string name) { group_ = std::move(name); }
  /// Declares an option. A number may not be negative unless it is given a range.
  Option& add(std::string name, Option::Field field, std::string help);

  /// Declares an option for an enum. `names` are those of the enum's values, in order.
  template <class Enum>
    requires std::is_enum_v<Enum>
  Option& add(std::string name, Enum* field, std::vector<std::string> names, std::string help) {
    const EnumField access{[field] { return static_cast<size_t>(*field); },
                           [field](size_t index) { *field = static_cast<Enum>(index); }};
    return add(std::move(name), access, std::move(help)).choices(std::move(names));
  }

  /// Assigns each key of an object. An unknown key is refused, and the message suggests a similar known one.
  void assign(const Json& values) const;
  /// Assigns the keys that this set declares, and ignores the rest.
  void assign_known(const Json& values) const;
  /// Assigns a source's values, and remembers whose they are. Only flags must all be known.
  void take(Source source, const Json& values);
  /// The source that take() last gave the field's value.
  [[nodiscard]] Source source_of(const void* field) const;
  [[nodiscard]] Json values() const;

  [[nodiscard]] const Option* find(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] const std::deque<Option>& all() const { return options_; }

 private:
  std::deque<Option> options_;
  std::map<const void*, Source> sources_;
  std::string group_ = "Options";
};

/// Makes settings that have `values` where those are given, and their defaults elsewhere.
template <class Settings>
Settings settings_from(const Json& values) {
  Settings settings;
  OptionSet(settings).assign(values);
  return settings;
}

}  // namespace pathvg
