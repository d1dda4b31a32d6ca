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

/// The message without the C++ stack trace that LibTorch appends to its own, and in plain words if memory ran out.
std::string plain_message(const std::exception& error);

/// Runs the work on one of many images or slides, and returns why it failed, or an empty string. The other items can go
/// on after bad input or a library's error. A failure of the program's own, such as a full disk, or a stop, is thrown.
template <class Action>
std::string failure_of_item(const std::string& item, Action&& action) try {
  std::forward<Action>(action)();
  return "";
} catch (const InputError& error) {
  return error.what();
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  return fmt::format("{}: {}", item, plain_message(error));
}

}  // namespace pathvg
