#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "base/core/json.h"

namespace pathvg::commands {

/// The result of a command that takes several kinds of input, in the two forms that all its results have.
struct Output {
  Json json;
  std::string text;  ///< The same for a terminal.
};

}  // namespace pathvg::commands
