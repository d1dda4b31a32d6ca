#pragma once

#include "apps/ask/agent.h"
#include "apps/search/options.h"
#include "base/core/observer.h"
#include "ml/device/options.h"

namespace pathvg::commands {

struct AskSettings {
  std::vector<std::string> slide;
  std::vector<std::string> question;
  std::vector<std::string> choice;
  fs::path questions;
  fs::path output_dir;
  bool json = false;  ///< For the command line's printing.

  std::string endpoint;
  std::string llm;
  std::string vlm_endpoint;
  std::string vlm;
  int parallel = 4;
  int max_tokens = 512;
  int timeout = 120;
  int retries = 6;

  fs::path checkpoint;
  std::string encoder;
  fs::path regions;
  fs::path features;
  double features_gb = 20;
  int imsize = 0;
  int batch_size = 0;
  search::SearchOptions search;  ///< Only the part that chooses the tiles is among the settings.

  ask::AgentOptions agent;
  device::RuntimeOptions runtime;

  void declare(OptionSet& set);
};

struct AskResult {
  /// In the order of the questions, and without their pictures. A question that fails stops no other.
  std::vector<ask::Inquiry> inquiries;

  /// The contents of answers.json.
  [[nodiscard]] Json to_json() const;
};

/// Answers questions about slides, and writes each answer's trace and page.
AskResult ask_slides(const AskSettings& settings, Observer& observer);

}  // namespace pathvg::commands
