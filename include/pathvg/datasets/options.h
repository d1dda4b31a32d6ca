#pragma once

#include <string>

#include "pathvg/core/options.h"

namespace pathvg {

/// Where splits and images are.
struct DataOptions {
  std::string data_root = ".";
  std::string split_root;
  std::string dataset;
  std::string image_base;
  std::string train_split = "train";
  std::string test_split;

  void declare(OptionSet& set);
};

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

  void declare(OptionSet& set);
};

struct SynthesisOptions {
  int train_images = 600;
  int test_images = 60;
  int image_size = 256;
  int seed = 0;
  std::string stain = "he";
  bool coined_terms = false;

  void declare(OptionSet& set);
};

}  // namespace pathvg
