#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/core/observer.h"
#include "grounding/models/options.h"
#include "ml/device/options.h"
#include "pathvg/core/box.h"

namespace pathvg::commands {

struct PredictSettings {
  fs::path checkpoint;
  std::vector<std::string> image;
  std::vector<std::string> text;
  fs::path queries;
  fs::path output_dir;
  fs::path config;  ///< Only resolve_predict_settings reads this.
  fs::path data_root = ".";
  int top_k = 1;
  bool all = false;
  bool json = false;  ///< For the command line's printing.
  grounding::LoadOptions load;
  device::RuntimeOptions runtime;

  void declare(OptionSet& set);
};

struct Answer {
  std::string image;  ///< As the user gave it.
  std::string text;
  std::vector<ScoredBox> boxes;          ///< Best first. With `all`, there may be none.
  std::optional<double> threshold = {};  ///< With `all`, the confidence that the boxes reach.
  std::string overlay = {};              ///< The pictures' names in the output folder; empty without one.
  std::string heat_map = {};

  /// A row of predictions.jsonl.
  [[nodiscard]] Json to_json() const;
};

struct PredictResult {
  std::vector<Answer> answers = {};
  size_t images = 0;
  std::vector<std::string> failures = {};  ///< A message for each image that got no answer.
};

PredictSettings resolve_predict_settings(const Json& flags);

/// Answers each query, and refuses only if no image can be answered. `on_answer` gets each answer as it is ready, and
/// whether there are several queries in all.
PredictResult predict_images(const PredictSettings& settings, Observer& observer,
                             const std::function<void(const Answer&, bool is_one_of_several)>& on_answer = {});

}  // namespace pathvg::commands
