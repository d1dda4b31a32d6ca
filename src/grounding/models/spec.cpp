#include "grounding/models/spec.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "grounding/models/model.h"
#include "ml/encoders/vit_backbone.h"

namespace pathvg::grounding {
namespace {

constexpr int model_format_version = 2;

}  // namespace

encoders::BackboneKind ModelSpec::backbone_kind() const {
  return vit ? encoders::vit_backbone_kind(*vit, options.pyramid_scale) : encoders::backbones().at(options.backbone);
}

void ModelSpec::check() const {
  if (const int stride = backbone_kind().stride; input.imsize % stride != 0)
    refuse("imsize must be a multiple of {}, not {}", stride, input.imsize);
  if (options.hidden_dim % 4 != 0 || options.hidden_dim % options.nheads != 0) {
    refuse("hidden_dim must be a multiple of 4 and of nheads ({}), not {}", options.nheads, options.hidden_dim);
  }
  if (text_encoder.width % text_encoder.heads != 0)
    refuse("the text encoder's width, {}, is no multiple of its {} heads", text_encoder.width, text_encoder.heads);
  if (std::ssize(tokenizer->vocabulary()) > text_encoder.vocabulary) {
    refuse("the vocabulary has {} pieces, but the text encoder only {}", tokenizer->vocabulary().size(),
           text_encoder.vocabulary);
  }
  if (input.segments() * input.max_query_len > text_encoder.positions) {
    refuse("{} sentences of max_query_len {} exceed the text encoder's {} positions", input.segments(),
           input.max_query_len, text_encoder.positions);
  }
}

bool ModelSpec::scores_each_position() const {
  return traits_of(options).has_confidence && scoring == Scoring::per_position;
}

std::optional<text::Threshold> ModelSpec::threshold_fitted_for(std::string_view text) const {
  return thresholds.find(trained_texts.find(std::string(text)).value_or(std::string(text)));
}

double ModelSpec::threshold_for(std::string_view text) const {
  if (const std::optional<text::Threshold> fitted = threshold_fitted_for(text)) return fitted->value;
  // A per-position confidence estimates an IoU, so even a sure box seldom comes near 1.
  return scores_each_position() ? 0.4 : 0.5;
}

nn::EncoderOptions ModelSpec::encoder(int layers) const {
  return {.layers = layers,
          .width = options.hidden_dim,
          .heads = options.nheads,
          .feedforward = options.dim_feedforward,
          .dropout = options.dropout};
}

int64_t ModelSpec::grid_side() const { return input.imsize / backbone_kind().stride; }

tensors::Metadata spec_to_metadata(const ModelSpec& spec) {
  ModelOptions options = spec.options;
  pipeline::InputOptions input = spec.input;
  // The keys "bert" and "normalization" are the format's names for the text encoder and the tokenizer's settings.
  Json model = {{"version", model_format_version},
                {"options", OptionSet(options).values()},
                {"input", OptionSet(input).values()},
                {"bert", encoders::text_encoder_config(spec.text_encoder)},
                {"tokenizer", spec.tokenizer->kind()},
                {"normalization", spec.tokenizer->settings()},
                {"colour_mean", spec.colours.mean},
                {"colour_deviation", spec.colours.deviation},
                {"pretrained_backbone", spec.pretrained_backbone},
                {"trained_with_knowledge", spec.trained_with_knowledge},
                {"glossary", nlohmann::json(spec.glossary.entries())},
                {"fields_of_view", spec.fields_of_view},
                {"scoring", spec.scoring == Scoring::softmax ? "softmax" : "per_position"},
                {"trained_texts", spec.trained_texts.to_json()},
                {"thresholds", spec.thresholds.to_json()}};
  if (spec.scores_presence) model["scores_presence"] = true;
  if (std::optional<encoders::VitOptions> vit = spec.vit) model["vit"] = OptionSet(*vit).values();
  return {{"pathvg.model", model.dump()},
          {"pathvg.vocabulary", fmt::format("{}", fmt::join(spec.tokenizer->vocabulary(), "\n"))}};
}

ModelSpec spec_from_metadata(const tensors::Metadata& metadata) {
  if (metadata.contains("pathvg.report_model"))
    refuse("is a model of reports, and gives no boxes; use it with pathvg report write");
  if (metadata.contains("pathvg.object_model"))
    refuse("is an objects model, and only a model of boxes can be used here");
  if (!metadata.contains("pathvg.model") || !metadata.contains("pathvg.vocabulary")) {
    refuse("is not a pathvg checkpoint: it holds tensors, but no description of a model");
  }
  try {
    const Json model = parse_json(metadata.at("pathvg.model"));
    check_format_version("model", model.at("version"), model_format_version);
    // A checkpoint that names no tokenizer or colours was written when there were only WordPiece and ImageNet's.
    const text::TokenizerKind& tokenizer = text::tokenizers().at(model.value("tokenizer", "wordpiece"));
    const image::ColourStatistics imagenet;
    ModelSpec spec{
        .options = settings_from<ModelOptions>(model.at("options")),
        .input = settings_from<pipeline::InputOptions>(model.at("input")),
        .text_encoder = encoders::parse_text_encoder_config(model.at("bert")),
        .tokenizer = tokenizer.restore(split(metadata.at("pathvg.vocabulary"), '\n'), model.at("normalization")),
        .colours = {model.value("colour_mean", imagenet.mean), model.value("colour_deviation", imagenet.deviation)},
        .pretrained_backbone = model.at("pretrained_backbone"),
        .trained_with_knowledge = model.at("trained_with_knowledge"),
        .glossary = text::Glossary(model.at("glossary").get<text::Glossary::Entries>()),
        .fields_of_view = model.value("fields_of_view", std::vector<double>()),
        .scoring = model.value("scoring", "softmax") == "softmax" ? Scoring::softmax : Scoring::per_position};
    if (model["version"] == 1) return spec;
    spec.trained_texts = text::TrainedTexts::from_json(model.at("trained_texts"));
    spec.thresholds = text::Thresholds::from_json(model.at("thresholds"));
    spec.scores_presence = model.value("scores_presence", false);
    if (model.contains("vit")) spec.vit = settings_from<encoders::VitOptions>(model["vit"]);
    return spec;
  } catch (const Json::exception& error) {
    refuse("the description of its model is damaged: {}", error.what());
  }
}

}  // namespace pathvg::grounding
