#include "pathvg/grounding/spec.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"

namespace pathvg {
namespace {

constexpr int model_format_version = 1;

/// Under the names of Hugging Face's BertConfig.
OptionSet bert_settings(BertOptions& bert) {
  OptionSet set;
  set.add("vocab_size", &bert.vocabulary, "").range(4, 2'000'000);
  set.add("max_position_embeddings", &bert.positions, "").range(3, 65536);
  set.add("type_vocab_size", &bert.token_types, "").range(1, 256);
  set.add("num_hidden_layers", &bert.layers, "").range(0, 48);
  set.add("hidden_size", &bert.width, "").range(1, 4096);
  set.add("num_attention_heads", &bert.heads, "").range(1, 64);
  set.add("intermediate_size", &bert.feedforward, "").range(1, 16384);
  set.add("layer_norm_eps", &bert.epsilon, "").range(0, 1);
  return set;
}

OptionSet normalization_settings(Normalization& normalization) {
  OptionSet set;
  set.add("lower_case", &normalization.lower_case, "");
  set.add("strip_accents", &normalization.strip_accents, "");
  set.add("split_cjk", &normalization.split_cjk, "");
  return set;
}

}  // namespace

void ModelSpec::check() const {
  if (input.imsize % 32 != 0) refuse("imsize must be a multiple of 32, not {}", input.imsize);
  if (options.hidden_dim % 4 != 0 || options.hidden_dim % options.nheads != 0) {
    refuse("hidden_dim must be a multiple of 4 and of nheads ({}), not {}", options.nheads, options.hidden_dim);
  }
  if (bert.width % bert.heads != 0)
    refuse("the text encoder's width, {}, is no multiple of its {} heads", bert.width, bert.heads);
  if (std::ssize(tokenizer.vocabulary()) > bert.vocabulary) {
    refuse("the vocabulary has {} pieces, but the text encoder only {}", tokenizer.vocabulary().size(),
           bert.vocabulary);
  }
  if (input.segments() * input.max_query_len > bert.positions) {
    refuse("{} sentences of max_query_len {} exceed the text encoder's {} positions", input.segments(),
           input.max_query_len, bert.positions);
  }
}

EncoderOptions ModelSpec::encoder(int layers) const {
  return {layers, options.hidden_dim, options.nheads, options.dim_feedforward, options.dropout};
}

Metadata spec_to_metadata(const ModelSpec& spec) {
  ModelOptions options = spec.options;
  InputOptions input = spec.input;
  BertOptions bert = spec.bert;
  Normalization normalization = spec.tokenizer.normalization();
  const Json model = {{"version", model_format_version},
                      {"options", OptionSet(options).values()},
                      {"input", OptionSet(input).values()},
                      {"bert", bert_settings(bert).values()},
                      {"normalization", normalization_settings(normalization).values()},
                      {"pretrained_backbone", spec.pretrained_backbone},
                      {"trained_with_knowledge", spec.trained_with_knowledge},
                      {"glossary", nlohmann::json(spec.glossary.entries())},
                      {"fields_of_view", spec.fields_of_view}};
  return {{"pathvg.model", model.dump()},
          {"pathvg.vocabulary", fmt::format("{}", fmt::join(spec.tokenizer.vocabulary(), "\n"))}};
}

ModelSpec spec_from_metadata(const Metadata& metadata) {
  if (!metadata.contains("pathvg.model") || !metadata.contains("pathvg.vocabulary")) {
    refuse("is not a pathvg checkpoint: it holds tensors, but no description of a model");
  }
  try {
    const Json model = parse_json(metadata.at("pathvg.model"));
    check_format_version("model", model.at("version"), model_format_version);
    Normalization normalization;
    normalization_settings(normalization).assign(model.at("normalization"));
    ModelSpec spec{{},
                   {},
                   parse_bert_config(model.at("bert")),
                   WordPiece(split(metadata.at("pathvg.vocabulary"), '\n'), normalization),
                   model.at("pretrained_backbone"),
                   model.at("trained_with_knowledge"),
                   Glossary(model.at("glossary").get<Glossary::Entries>()),
                   model.value("fields_of_view", std::vector<double>())};
    OptionSet(spec.options).assign(model.at("options"));
    OptionSet(spec.input).assign(model.at("input"));
    return spec;
  } catch (const Json::exception& error) {
    refuse("the description of its model is damaged: {}", error.what());
  }
}

BertOptions parse_bert_config(const Json& config) {
  if (!config.is_object()) refuse("must be a JSON object, not {}", excerpt(config));
  for (const auto& [key, supported] :
       {std::pair{"model_type", "bert"}, {"hidden_act", "gelu"}, {"position_embedding_type", "absolute"}}) {
    if (config.contains(key) && config[key] != supported)
      refuse("{} is {}, but the text encoder must be BERT-shaped, with \"{}\"", key, excerpt(config[key]), supported);
  }
  BertOptions bert;
  const OptionSet settings = bert_settings(bert);
  for (const Option& option : settings.all()) {
    if (config.contains(option.name())) option.assign(config[option.name()]);
  }
  return bert;
}

}  // namespace pathvg
