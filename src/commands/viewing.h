#pragma once

#include "apps/viewing/actions.h"
#include "base/core/observer.h"
#include "data/regions/viewing_record.h"

namespace pathvg::commands {

struct ViewingSettings {
  std::vector<std::string> log;
  std::vector<std::string> slide;
  std::string slide_size;
  double objective = 0;
  double mpp = 0;
  int screen_width = 0;
  fs::path output_dir;
  bool json = false;  ///< For the command line's printing.

  viewing::ActionRules rules;

  std::string endpoint;
  std::string llm;
  int max_drafts = 100;
  int parallel = 4;
  int max_tokens = 128;
  int timeout = 120;
  int retries = 6;

  void declare(OptionSet& set);
};

struct ViewingOutcome {
  std::string name;
  fs::path folder;
  size_t viewings = 0;
  regions::ViewingRecord record;
};

struct ViewingResult {
  std::vector<ViewingOutcome> slides = {};
  std::vector<std::string> failures = {};  ///< Of logs and slides. One that fails stops no other.

  [[nodiscard]] Json to_json() const;
};

/// Turns viewers' logs into actions, and writes each slide's files and page. Refuses if no log can be used.
ViewingResult read_viewings(const ViewingSettings& settings, Observer& observer);

}  // namespace pathvg::commands
