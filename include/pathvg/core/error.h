#pragma once

#include <stdexcept>

namespace pathvg {

/// A failure that is not the input's fault, such as a full disk or a lost connection.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad usage or input. The message names the file, the cause and, where there is one, the remedy.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace pathvg
