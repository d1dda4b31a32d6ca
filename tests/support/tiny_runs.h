#pragma once

#include "support/process.h"

namespace pathvg {

/// A small synthetic set in data/, and commands that train a tiny model on it.
class TinyRuns : public testing::Test {
 protected:
  TinyRuns();

  /// Trains into the folder `name`, on the CPU.
  [[nodiscard]] Words train(const std::string& name, const Words& flags = {}) const;
  /// Evaluates the run `name`, on the CPU.
  [[nodiscard]] Words eval(const std::string& name, const Words& flags = {}) const;
  [[nodiscard]] std::string last(const std::string& name) const {
    return scratch / (name + "/checkpoint_last.safetensors");
  }
  [[nodiscard]] std::string best(const std::string& name) const {
    return scratch / (name + "/checkpoint_best.safetensors");
  }
  /// That two runs left the same checkpoints and metrics, byte for byte.
  void expect_same_run(const std::string& one, const std::string& other) const;

  Scratch scratch;
};

}  // namespace pathvg
