#pragma once

#include <string>
#include <vector>

#include "base/core/observer.h"
#include "ml/device/options.h"
#include "ml/dist/group.h"
#include "ml/dist/options.h"
#include "ml/tiles/slide_embedder.h"

namespace pathvg::commands {

struct EmbedSettings {
  enum class Pooling : uint8_t { encoders_own, class_token, class_and_mean };

  std::string encoder;
  std::vector<std::string> slide;
  fs::path output_dir;
  Pooling pooling = Pooling::encoders_own;
  int imsize = 0;
  int batch_size = 0;
  bool json = false;
  tiles::GridOptions grid;
  device::RuntimeOptions runtime;
  dist::DistOptions dist;  ///< For run_ranks. The command itself works with the group that it is given.

  void declare(OptionSet& set);
};

struct EmbedResult {
  std::vector<tiles::EmbeddedSlide> slides;  ///< A slide that fails stops no other, and is listed with its error.

  [[nodiscard]] Json to_json() const;
};

/// Writes a feature file for each slide. Every rank of the group calls it, and gets the whole result.
EmbedResult embed_slides(const EmbedSettings& settings, Observer& observer, const dist::Group& group = {});

}  // namespace pathvg::commands
