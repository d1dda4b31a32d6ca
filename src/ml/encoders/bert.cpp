#include "ml/encoders/bert.h"

#include <nlohmann/json.hpp>

#include "base/text/wordpiece.h"
#include "ml/encoders/foreign_names.h"
#include "ml/nn/dropout.h"

namespace pathvg::encoders {
namespace {

void check_bert_config(const Json& config) {
  for (const auto& [key, supported] : {std::pair{"hidden_act", "gelu"}, {"position_embedding_type", "absolute"}}) {
    if (config.contains(key) && config[key] != supported)
      refuse("{} is {}, but the text encoder must be BERT-shaped, with \"{}\"", key, excerpt(config[key]), supported);
  }
}

/// transformers 5 saves the vocabulary only here.
std::shared_ptr<const text::Tokenizer> load_tokenizer_json(const fs::path& file) {
  const Json json = read_json(file);
  return within(file.string(), [&] {
    try {
      const Json& model = json.at("model");
      if (model.value("type", "WordPiece") != "WordPiece")
        refuse("its tokenizer is {}, and a BERT's is WordPiece", excerpt(model["type"]));
      std::vector<std::string> pieces(model.at("vocab").size());
      for (const auto& [piece, id] : model["vocab"].items()) {
        if (id.get<size_t>() >= pieces.size()) refuse("its vocabulary has gaps");
        pieces[id.get<size_t>()] = piece;
      }
      const Json& rules = json.at("normalizer");
      const bool lower_case = rules.value("lowercase", true);
      const Json strips = rules.value("strip_accents", Json());
      return std::make_shared<text::WordPiece>(
          std::move(pieces), text::Normalization{lower_case, strips.is_null() ? lower_case : strips.get<bool>(),
                                                 rules.value("handle_chinese_chars", true)});
    } catch (const Json::exception& error) {
      refuse("is not the tokenizer.json of a BERT: {}", error.what());
    }
  });
}

std::shared_ptr<const text::Tokenizer> load_bert_tokenizer(const net::Repository& repository) {
  const fs::path vocabulary = repository.first_of({"vocab.txt", "tokenizer.json"});
  if (vocabulary.extension() == ".json") return load_tokenizer_json(vocabulary);
  const auto config_file = repository.find("tokenizer_config.json");
  const Json config = config_file ? read_json(*config_file) : Json::object();
  const auto flag = [&](const char* key, bool fallback) {
    return config.contains(key) && config[key].is_boolean() ? config[key].get<bool>() : fallback;
  };
  const bool lower_case = flag("do_lower_case", true);
  const text::Normalization normalization{lower_case, flag("strip_accents", lower_case),
                                          flag("tokenize_chinese_chars", true)};
  return std::make_shared<text::WordPiece>(text::WordPiece::from_file(vocabulary, normalization));
}

}  // namespace

EmbeddingImpl::EmbeddingImpl(int64_t rows, int64_t width)
    : weight_(register_parameter("weight", nn::normal_weights({rows, width}, 0.02))) {}

Bert::Bert(const TextEncoderOptions& options, double dropout)
    : dropout_(dropout),
      words_(register_module("words", Embedding(options.vocabulary, options.width))),
      positions_(register_module("positions", Embedding(options.positions, options.width))),
      token_types_(register_module("token_types", Embedding(options.token_types, options.width))),
      norm_(register_module("norm",
                            torch::nn::LayerNorm(torch::nn::LayerNormOptions({options.width}).eps(options.epsilon)))),
      encoder_(register_module("encoder", nn::Encoder(nn::EncoderOptions{.layers = options.layers,
                                                                         .width = options.width,
                                                                         .heads = options.heads,
                                                                         .feedforward = options.feedforward,
                                                                         .dropout = dropout,
                                                                         .epsilon = options.epsilon,
                                                                         .style = nn::EncoderOptions::Style::bert}))) {}

nn::Tokens Bert::forward(const Tensor& ids) {
  const Tensor embedded = at::embedding(words_->rows(), ids, /*padding_idx=*/0) + token_types_->rows()[0] +
                          positions_->rows().narrow(0, 0, ids.size(1));
  const Tensor mask = ids != 0;
  return {encoder_(nn::Tokens{nn::drop_out(norm_(embedded), is_training() ? dropout_ : 0), mask}), mask};
}

TextEncoderKind bert_kind() {
  return {.name = "bert",
          .make = [](const TextEncoderOptions& options,
                     double dropout) { return std::make_shared<Bert>(options, dropout); },
          .check_config = check_bert_config,
          .rename_weights = from_bert_names,
          .load_tokenizer = load_bert_tokenizer,
          .tokenizer_files = {"vocab.txt", "tokenizer.json", "tokenizer_config.json"}};
}

}  // namespace pathvg::encoders
