#pragma once

#include "apps/ask/inquiry.h"
#include "apps/ask/navigator.h"
#include "base/core/options.h"
#include "base/net/chat.h"

namespace pathvg::ask {

/// One question's budget, and the size of its crops.
struct AgentOptions {
  int max_crops = 10;
  int crops_per_look = 3;
  int max_turns = 6;
  int crop_size = 0;
  int picture_size = 768;

  void declare(OptionSet& set);
};

/// The navigator says where to look, the perceptor describes crops, and the executor decides from the descriptions.
struct Agent {
  Navigator& navigator;
  net::Chat& perceptor;
  net::Chat& executor;
  AgentOptions options;

  /// Fills in an inquiry that comes with its question and its slide. If the slide or a server is at fault, the inquiry
  /// says so, and keeps the steps that were made. Several threads may call it at once.
  void inquire(Inquiry& inquiry) const;
};

}  // namespace pathvg::ask
