#pragma once

#include <string>
#include <vector>

#include "base/core/options.h"

namespace pathvg::grounding {

/// The value of --model that is no model of boxes. The room outlining has it.
inline constexpr const char* objects_model = "objects";

/// The architecture, apart from the text encoder's. Saved with the model.
struct ModelOptions {
  std::string model = "transcp";
  std::string backbone = "resnet50";
  int backbone_width = 64;
  int pyramid_scale = 2;
  int hidden_dim = 256;
  int nheads = 8;
  int dim_feedforward = 2048;
  int enc_layers = 6;
  int fusion_layers = 6;
  double dropout = 0.1;
  int gru_dim = 512;
  int prototypes = 2048;
  int prototype_dim = 768;
  int head_dim = 128;
  double presence_weight = 0;

  void declare(OptionSet& set);
  /// Whether `backbone` is the source of a pretrained vision transformer, and not the name of a built-in network.
  [[nodiscard]] bool has_foundation_encoder() const;
};

/// What a new model's encoders start from.
struct PretrainedOptions {
  std::string load_weights_path = "facebook/detr-resnet-50";
  std::string text_encoder = "google-bert/bert-base-uncased";
  int text_layers = 0;

  void declare(OptionSet& set);
  [[nodiscard]] bool has_visual_weights() const;
  [[nodiscard]] bool has_text_encoder() const;
};

/// Settings for loading a checkpoint. They override what it stores, or supply what a released .pth file lacks.
struct LoadOptions {
  fs::path vocab;
  int imsize = 0;
  int max_query_len = 0;
  int knowledge_segments = -1;

  void declare(OptionSet& set);
};

/// The help text of --vocab, which several commands share.
inline constexpr const char* vocab_help =
    "The vocab.txt for a released .pth checkpoint; by default that of bert-base-uncased";

}  // namespace pathvg::grounding
