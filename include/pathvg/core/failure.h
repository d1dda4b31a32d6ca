#pragma once

#include <exception>
#include <string>

namespace pathvg {

/// An error as the user meets it, in a form that can pass between processes.
struct Failure {
  int status = 1;  ///< The exit status: 2 for bad input, 128 + signal for a clean stop, else 1.
  std::string message;

  static Failure of(const std::exception& error);
  /// Throws the error that this describes.
  [[noreturn]] void raise() const;
  /// Writes the message to the log, and returns the status.
  [[nodiscard]] int report() const;
};

}  // namespace pathvg
