#pragma once

#include "base/core/options.h"

namespace pathvg::pipeline {

/// How an image and a text become a model's input. Saved with the model.
struct InputOptions {
  int imsize = 640;
  int max_query_len = 40;
  int knowledge_segments = 3;

  void declare(OptionSet& set);
  [[nodiscard]] int segments() const { return 1 + knowledge_segments; }
};

struct AugmentationOptions {
  bool scale = true;
  bool crop = true;
  bool color = true;
  bool flip = true;
  bool translate = true;
  bool turn = false;
  double window = 0;
  bool surround = false;
  bool expression = true;
  double stain = 0;
  double jitter = 0;
  int texts_per_image = 1;

  void declare(OptionSet& set);
};

}  // namespace pathvg::pipeline
