#pragma once

#include <functional>

#include "base/core/observer.h"
#include "base/core/options.h"

namespace pathvg::commands {

struct ReviewSettings {
  fs::path folder;
  std::vector<std::string> slide;
  int port = 0;

  void declare(OptionSet& set);
};

struct ReviewResult {
  fs::path folder;
  size_t regions = 0;
  size_t accepted = 0;
  size_t rejected = 0;
};

/// Serves the page until the reviewer presses Finish, or the observer asks for a stop, and returns how far each slide's
/// review has come. `on_ready` gets the page's address, which holds its token and so is never logged.
std::vector<ReviewResult> serve_review(const ReviewSettings& settings, Observer& observer,
                                       const std::function<void(const std::string& address)>& on_ready);

}  // namespace pathvg::commands
