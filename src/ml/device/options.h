#pragma once

#include <cstdint>
#include <string>

#include "base/core/options.h"

namespace pathvg::device {

enum class Precision : uint8_t { automatic, bf16, tf32, fp32, fp64 };

/// Where and how the arithmetic is done.
struct RuntimeOptions {
  std::string device = "auto";
  Precision precision = Precision::automatic;
  int threads = 0;
  int num_workers = -1;

  void declare(OptionSet& set);
};

}  // namespace pathvg::device
