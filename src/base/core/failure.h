#pragma once

#include <exception>
#include <string>

#include "base/core/observer.h"

namespace pathvg {

/// An error as the user meets it, in a form that can pass between processes.
struct Failure {
  int status = 1;  ///< The exit status: 2 for bad input, 128 + signal for a clean stop, else 1.
  std::string message;

  static Failure of(const std::exception& error);
  /// Throws the error that this describes.
  [[noreturn]] void raise() const;
  /// A clean stop is logged as information, and anything else as an error.
  [[nodiscard]] LogLevel log_level() const { return status > 128 ? LogLevel::info : LogLevel::error; }
  /// Writes the message to the log, and returns the status.
  [[nodiscard]] int report() const;
};

}  // namespace pathvg
