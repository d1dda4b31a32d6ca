#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/core/observer.h"
#include "data/splits/audit.h"
#include "grounding/models/options.h"
#include "ml/pipeline/options.h"

namespace pathvg::commands {

struct CheckSettings {
  fs::path config;  ///< Only resolve_check_settings reads this.
  std::string text_encoder = grounding::PretrainedOptions().text_encoder;
  int num_workers = -1;
  bool json = false;  ///< For the command line's printing.
  datasets::DataOptions data;
  pipeline::InputOptions input;

  void declare(OptionSet& set);
};

/// The 10th, 50th and 90th percentile.
using Percentiles = std::array<double, 3>;

struct CheckedSplit {
  std::string name;
  std::string source;
  size_t rows = 0;
  size_t images = 0;
  size_t rows_with_knowledge = 0;
  size_t rows_with_several_expressions = 0;
  datasets::Ambiguity ambiguity;
  Percentiles box_side_px{};                  ///< Of the side of a square with each box's area.
  std::optional<Percentiles> box_side_share;  ///< The same over the image's long side, where all sizes are known.
  std::optional<double> text_alone;           ///< Its Acc@0.5, where there is a training split beside this one.
  std::vector<datasets::Finding> findings;
};

struct CheckResult {
  std::vector<CheckedSplit> splits;

  /// The number of cases that would stop training or evaluation.
  [[nodiscard]] size_t faults() const;
  [[nodiscard]] Json to_json() const;
};

CheckSettings resolve_check_settings(const Json& flags);

/// Decodes every image of a data set, and looks for all that would stop or spoil training.
CheckResult check_data_set(const CheckSettings& settings, Observer& observer);

}  // namespace pathvg::commands
