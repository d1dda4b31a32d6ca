#pragma once

#include <fmt/format.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/core/json.h"
#include "base/core/options.h"
#include "base/core/strings.h"

namespace pathvg {

struct Command {
  std::string name;  ///< May be two words. Empty for a program that is a single command.
  std::string summary;
  std::shared_ptr<void> defaults;  ///< The struct that `options` points into.
  OptionSet options;
  void (*run)(const Json& flags);
  std::vector<std::string> unlisted;  ///< The released code's flags, which reach `run` as lists of words.
};

template <class Settings>
Command command(std::string name, std::string summary, void (*run)(const Json&),
                std::vector<std::string> unlisted = {}) {
  const auto defaults = std::make_shared<Settings>();
  return {std::move(name), std::move(summary), defaults, OptionSet(*defaults), run, std::move(unlisted)};
}

struct Program {
  std::string name;
  std::string summary;
  std::vector<Command> commands;
};

/// Prints to standard output. Control characters that came from a user's file are spelt out.
template <class... Args>
void print_result(fmt::format_string<Args...> text, Args&&... args) {
  const std::string shown = printable(fmt::format(text, std::forward<Args>(args)...));
  std::fwrite(shown.data(), 1, shown.size(), stdout);
}

/// Parses the arguments, runs the command that they name, and returns the exit status.
int run_program(const Program& program, int argc, char** argv);

}  // namespace pathvg
