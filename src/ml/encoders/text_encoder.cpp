#include "ml/encoders/text_encoder.h"

#include <nlohmann/json.hpp>

#include "base/core/options.h"
#include "ml/encoders/bert.h"

namespace pathvg::encoders {
namespace {

/// Declares the sizes under the names that Hugging Face's BertConfig gives them.
OptionSet size_settings(TextEncoderOptions& sizes) {
  OptionSet set;
  set.add("vocab_size", &sizes.vocabulary, "").range(4, 2'000'000);
  set.add("max_position_embeddings", &sizes.positions, "").range(3, 65536);
  set.add("type_vocab_size", &sizes.token_types, "").range(1, 256);
  set.add("num_hidden_layers", &sizes.layers, "").range(0, 48);
  set.add("hidden_size", &sizes.width, "").range(1, 4096);
  set.add("num_attention_heads", &sizes.heads, "").range(1, 64);
  set.add("intermediate_size", &sizes.feedforward, "").range(1, 16384);
  set.add("layer_norm_eps", &sizes.epsilon, "").range(0, 1);
  return set;
}

}  // namespace

Registry<TextEncoderKind>& text_encoders() {
  static Registry<TextEncoderKind> registry("text encoder's model_type", {bert_kind()});
  return registry;
}

TextEncoderOptions parse_text_encoder_config(const Json& config) {
  if (!config.is_object()) refuse("must be a JSON object, not {}", excerpt(config));
  TextEncoderOptions options;
  if (config.contains("model_type")) Option("model_type", &options.kind, "", "").assign(config["model_type"]);
  text_encoders().at(options.kind).check_config(config);
  size_settings(options).assign_known(config);
  return options;
}

Json text_encoder_config(TextEncoderOptions options) {
  Json config = size_settings(options).values();
  config["model_type"] = options.kind;
  return config;
}

}  // namespace pathvg::encoders
