#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <utility>
#include <vector>

#include "pathvg/core/error.h"

namespace pathvg {

/// Throws an InputError, for bad usage or input. Comments say that a function "refuses" what it rejects in this way.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

/// Throws an Error, for a failure that is not the input's fault.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

/// Runs `action`, putting `place` (a file, a line) before any InputError's message.
template <class Action>
decltype(auto) within(const std::string& place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    refuse("{}: {}", place, error.what());
  }
}

/// Formats the first ten items for a message, each on an indented line, followed by a count of the rest.
std::string list_some(const std::vector<std::string>& items);

/// The message without the C++ stack trace that LibTorch appends to its own.
std::string plain_message(const std::exception& error);

}  // namespace pathvg
