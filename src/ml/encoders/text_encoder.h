#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/core/registry.h"
#include "base/net/hub.h"
#include "base/text/tokenizer.h"
#include "ml/nn/transformer.h"

namespace pathvg::encoders {

/// The kind and the sizes of a text encoder. The defaults are BERT-base's.
struct TextEncoderOptions {
  std::string kind = "bert";
  int vocabulary = 30522;
  int positions = 512;
  int token_types = 2;
  int layers = 12;
  int width = 768;
  int heads = 12;
  int feedforward = 3072;
  double epsilon = 1e-12;
};

/// The part of a model that turns token ids into a feature for each token.
class TextEncoder : public torch::nn::Module {
 public:
  /// ids: [B, L], where 0 is padding. Returns the last layer, [B, L, width], with its mask.
  virtual nn::Tokens forward(const Tensor& ids) = 0;
};

struct TextEncoderKind {
  std::string name;  ///< The model_type in a pretrained model's config.json.
  std::function<std::shared_ptr<TextEncoder>(const TextEncoderOptions&, double dropout)> make;
  /// Refuses a config.json that asks for a variant that `make` does not build.
  std::function<void(const Json& config)> check_config;
  std::function<TensorMap(const TensorMap&)> rename_weights;
  std::function<std::shared_ptr<const text::Tokenizer>(const net::Repository&)> load_tokenizer;
  std::vector<std::string> tokenizer_files;  ///< What load_tokenizer may read.
};

Registry<TextEncoderKind>& text_encoders();

/// Reads the options from a Hugging Face config.json. A checkpoint stores them under the same keys.
TextEncoderOptions parse_text_encoder_config(const Json& config);
Json text_encoder_config(TextEncoderOptions options);

}  // namespace pathvg::encoders
