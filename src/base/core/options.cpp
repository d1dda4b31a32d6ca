#include "base/core/options.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg {

Option::Option(std::string name, Field field, std::string help, std::string group)
    : name_(std::move(name)), field_(std::move(field)), help_(std::move(help)), group_(std::move(group)) {}

Option& Option::range(double low, double high) {
  low_ = low;
  high_ = high;
  return *this;
}

Option& Option::choices(std::vector<std::string> names) {
  choices_ = std::move(names);
  return *this;
}

Option& Option::or_else(std::string what) {
  other_values_ = std::move(what);
  return *this;
}

Option& Option::incidental() {
  incidental_ = true;
  return *this;
}

std::string Option::help() const {
  const std::string text = choices_.empty() ? help_ : fmt::format("{}: {}", help_, fmt::join(choices_, ", "));
  return other_values_.empty() ? text : text + ", or " + other_values_;
}

bool Option::to_switch(const Json& value) const {
  const std::string word = ascii_lower(value.is_string() ? trim(value.get<std::string>()) : value.dump());
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  refuse("{} must be true or false, not {}", name_, excerpt(value));
}

double Option::to_number(const Json& value, bool whole) const {
  const std::string text(value.is_string() ? trim(value.get<std::string>()) : value.dump());
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || std::isnan(number) ||
      (whole && number != std::floor(number))) {
    refuse("{} must be a {}number, not {}", name_, whole ? "whole " : "", excerpt(value));
  }
  if (number < low_) refuse("{} must be at least {}, not {}", name_, low_, text);
  if (number > high_) refuse("{} must be at most {}, not {}", name_, high_, text);
  return number;
}

std::string Option::to_text(const Json& value) const {
  if (!value.is_string()) refuse("{} must be text in quotes, not {}", name_, excerpt(value));
  if (choices_.empty()) return value.get<std::string>();
  std::string choice = ascii_lower(trim(value.get<std::string>()));
  if (std::ranges::find(choices_, choice) == choices_.end()) {
    if (!other_values_.empty()) return value.get<std::string>();
    refuse("{} must be one of {}, not {}", name_, fmt::join(choices_, ", "), excerpt(value));
  }
  return choice;
}

std::vector<double> Option::to_numbers(const Json& value) const {
  std::vector<std::string> words;
  for (const Json& item : value.is_array() ? value : Json::array({value})) {
    const std::string text = item.is_string() ? item.get<std::string>() : item.dump();
    std::ranges::move(split(ascii_lower(text), ','), std::back_inserter(words));
  }
  std::vector<double> numbers;
  for (const std::string& word : words) {
    // Magnifications are often written as 20x.
    numbers.push_back(parse_number(word.substr(0, word.find_last_not_of("x ") + 1)).value_or(0));
    if (numbers.back() <= 0) refuse("{} must be numbers above 0 with commas between, not {}", name_, excerpt(value));
  }
  return numbers;
}

void Option::assign(const Json& value) const {
  if (const auto* field = std::get_if<fs::path*>(&field_)) **field = to_text(value);
  if (const auto* field = std::get_if<std::vector<double>*>(&field_)) **field = to_numbers(value);
  if (const auto* field = std::get_if<EnumField>(&field_))
    field->set(std::ranges::find(choices_, to_text(value)) - choices_.begin());
  if (const auto* field = std::get_if<bool*>(&field_)) **field = to_switch(value);
  if (const auto* field = std::get_if<int*>(&field_)) **field = static_cast<int>(to_number(value, true));
  if (const auto* field = std::get_if<double*>(&field_)) **field = to_number(value, false);
  if (const auto* field = std::get_if<std::string*>(&field_)) **field = to_text(value);
  if (const auto* field = std::get_if<std::vector<std::string>*>(&field_)) {
    (*field)->clear();
    for (const Json& item : value.is_array() ? value : Json::array({value})) (*field)->push_back(to_text(item));
  }
}

Json Option::value() const {
  const auto value_of = [this]<class Kind>(const Kind& field) -> Json {
    if constexpr (std::is_same_v<Kind, EnumField>) {
      return choices_.at(field.get());
    } else if constexpr (std::is_same_v<Kind, fs::path*>) {
      return field->string();
    } else if constexpr (std::is_same_v<Kind, std::vector<double>*>) {
      return fmt::format("{}", fmt::join(*field, ","));
    } else {
      return *field;
    }
  };
  return std::visit(value_of, field_);
}

Option& OptionSet::add(std::string name, Option::Field field, std::string help) {
  if (find(name) != nullptr) fail("the option {} is declared twice", name);
  return options_.emplace_back(std::move(name), std::move(field), std::move(help), group_);
}

void OptionSet::assign(const Json& values) const {
  if (!values.is_object()) refuse("settings must be a JSON object, not {}", excerpt(values));
  for (const auto& [key, value] : values.items()) {
    const Option* option = find(key);
    if (option == nullptr) {
      const std::optional<std::string> meant = close_match(key, names());
      refuse("unknown key {}; {}", excerpt(key),
             meant ? fmt::format("did you mean \"{}\"?", *meant) : "--help_all lists the keys");
    }
    option->assign(value);
  }
}

void OptionSet::assign_known(const Json& values) const {
  for (const Option& option : options_) {
    if (values.contains(option.name())) option.assign(values[option.name()]);
  }
}

void OptionSet::take(Source source, const Json& values) {
  source == Source::flag ? assign(values) : assign_known(values);
  const auto note = [&]<class Kind>(const Kind& field) {
    if constexpr (std::is_pointer_v<Kind>) sources_[field] = source;
  };
  for (const Option& option : options_) {
    if (values.contains(option.name())) std::visit(note, option.field());
  }
}

Source OptionSet::source_of(const void* field) const {
  return sources_.contains(field) ? sources_.at(field) : Source::built_in;
}

Json OptionSet::values() const {
  Json object = Json::object();
  for (const Option& option : options_) object[option.name()] = option.value();
  return object;
}

const Option* OptionSet::find(std::string_view name) const {
  const auto found = std::ranges::find(options_, name, &Option::name);
  return found == options_.end() ? nullptr : &*found;
}

std::vector<std::string> OptionSet::names() const {
  std::vector<std::string> list;
  list.reserve(options_.size());
  for (const Option& option : options_) list.push_back(option.name());
  return list;
}

}  // namespace pathvg
