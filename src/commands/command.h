#pragma once

#include <fmt/format.h>

#include <functional>
#include <memory>

#include "base/core/json.h"
#include "base/core/options.h"
#include "base/core/strings.h"

namespace pathvg {

namespace dist {
class Group;
struct DistOptions;
}  // namespace dist

/// One use of a command. Its log and its progress go to the calling thread's observer.
struct Call {
  const Json& flags;  ///< The settings that the user gave, as an object.
  /// Only the program prints, starts further ranks, and fails if a part did. Python gets the result in any case.
  bool is_program = false;

  /// Prints to standard output. Control characters that came from a user's file are spelt out.
  template <class... Args>
  void print(fmt::format_string<Args...> text, Args&&... args) const {
    if (!is_program) return;
    const std::string shown = printable(fmt::format(text, std::forward<Args>(args)...));
    std::fwrite(shown.data(), 1, shown.size(), stdout);
  }
  /// Prints a result as JSON or as text, and returns it.
  [[nodiscard]] Json show(bool as_json, Json result, const std::string& text) const;
  /// Ends the program with status 2 if there are any errors, once the results have been printed.
  void refuse_errors(const std::vector<std::string>& errors, const std::string& what_failed) const;
  [[nodiscard]] Json on_ranks(const dist::DistOptions& options,
                              const std::function<Json(const dist::Group&)>& work) const;
};

/// A command's settings, with their defaults.
struct Declared {
  std::shared_ptr<void> defaults;  ///< The struct that `options` points into.
  OptionSet options;
};

template <class Settings>
Declared declared() {
  const auto defaults = std::make_shared<Settings>();
  return {defaults, OptionSet(*defaults)};
}

struct Command {
  std::string name;  ///< May be two words.
  std::string summary;
  std::string example;   ///< The arguments of a typical use.
  std::string everyday;  ///< The settings that --help shows, with spaces between. By default it shows all.
  Declared settings;
  Json (*run)(const Call& call);
  std::vector<std::string> unlisted = {};  ///< The released code's flags, which reach `run` as lists of words.
};

struct CommandGroup {
  std::string purpose;
  std::vector<Command> commands;
};

}  // namespace pathvg
