#pragma once

#include <string>

#include "pathvg/core/options.h"

namespace pathvg {

/// Where and how the arithmetic is done.
struct RuntimeOptions {
  std::string device = "auto";
  std::string precision = "auto";
  int threads = 0;
  int num_workers = -1;

  void declare(OptionSet& set);
};

}  // namespace pathvg
