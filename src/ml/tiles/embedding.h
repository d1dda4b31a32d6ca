#pragma once

#include <string>
#include <vector>

#include "ml/device/options.h"
#include "ml/dist/group.h"
#include "ml/dist/options.h"
#include "ml/tiles/slide_embedder.h"

namespace pathvg::tiles {

struct EmbedSettings {
  enum class Pooling : uint8_t { encoders_own, class_token, class_and_mean };

  std::string encoder;
  std::vector<std::string> slide;
  fs::path output_dir;
  Pooling pooling = Pooling::encoders_own;
  int imsize = 0;
  int batch_size = 0;
  bool json = false;
  GridOptions grid;
  device::RuntimeOptions runtime;
  dist::DistOptions dist;

  void declare(OptionSet& set);
};

/// Writes a feature file for each slide. Every rank of the group calls it, and gets the whole result. A slide
/// that fails is listed with its error.
std::vector<EmbeddedSlide> embed_slides(const EmbedSettings& settings, const dist::Group& group = {});

}  // namespace pathvg::tiles
