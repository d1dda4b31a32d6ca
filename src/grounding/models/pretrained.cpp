#include "grounding/models/pretrained.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/net/hub.h"
#include "base/text/wordpiece.h"
#include "ml/encoders/clip_text.h"
#include "ml/encoders/pretrained_vit.h"
#include "ml/encoders/vit_backbone.h"
#include "ml/encoders/weight_files.h"
#include "ml/nn/weights.h"

namespace pathvg::grounding {
namespace {

std::vector<fs::path> visual_weight_files(const std::string& source) {
  if (fs::is_regular_file(source)) return {source};
  for (const char* extension : {".pth", ".pt", ".bin", ".safetensors"}) {
    if (ascii_lower(source).ends_with(extension)) refuse("{}: no such file", source);
  }
  return net::Repository(source).weights();
}

/// Erases the encoder layers from `kept` on, which a shallower model leaves unused.
void drop_deeper_layers(TensorMap& weights, int kept) {
  for (int layer = kept;; ++layer) {
    const std::string prefix = fmt::format("encoder.{}.", layer);
    if (std::erase_if(weights, [&](const auto& entry) { return entry.first.starts_with(prefix); }) == 0) return;
  }
}

void load_visual_weights(const Model& model, const std::string& source) {
  const TensorMap foreign = encoders::read_weight_files(visual_weight_files(source));
  within(source, [&] {
    if (!tensors::take_prefixed(foreign, "bbox_regression.").empty() ||
        !tensors::take_prefixed(foreign, "model.visual.").empty()) {
      refuse("this is a whole grounding model; start from it with --init_from");
    }
    TensorMap weights = encoders::backbones().at(model.spec().options.backbone).rename_weights(foreign);
    drop_deeper_layers(weights, model.spec().options.enc_layers);
    TensorMap wanted = tensors::take_prefixed(nn::weights_of(model), visual_prefix);
    const bool is_detr = weights.contains("projection.weight");
    if (!is_detr) std::erase_if(wanted, [](const auto& entry) { return !entry.first.starts_with("backbone."); });
    if (std::ranges::none_of(wanted, [&](const auto& entry) { return weights.contains(entry.first); })) {
      std::vector<std::string> names;
      for (const auto& [name, tensor] : foreign) names.push_back(name);
      refuse("holds no weights of a {}; its {} tensors are:{}", model.spec().options.backbone, names.size(),
             list_some(names));
    }
    nn::copy_weights(weights, wanted);
    log_info("{} from {}", is_detr ? "backbone and visual encoder" : "backbone", source);
  });
}

std::optional<encoders::PretrainedVit> open_foundation_encoder(const ModelOptions& options) {
  if (!options.has_foundation_encoder()) return std::nullopt;
  // A misspelt ResNet should not be looked for on the hub.
  if (options.backbone.find('/') == std::string::npos && !fs::is_directory(options.backbone))
    refuse("backbone must be one of {}, a folder, or a Hugging Face id such as facebook/dinov2-small, not \"{}\"",
           fmt::join(encoders::backbones().names(), ", "), options.backbone);
  return encoders::PretrainedVit::open(options.backbone);
}

void load_foundation_weights(const Model& model, const encoders::PretrainedVit& vit) {
  within(vit.source, [&] {
    nn::copy_weights(vit.weights, tensors::take_prefixed(nn::weights_of(model.backbone()), encoders::vit_prefix));
  });
  log_info("vision transformer of {} blocks from {}", vit.options.depth, vit.source);
}

void load_text_weights(const Model& model, const std::string& source) {
  const TensorMap foreign = encoders::read_weight_files(net::Repository(source).weights());
  within(source, [&] {
    TensorMap weights = encoders::text_encoders().at(model.spec().text_encoder.kind).rename_weights(foreign);
    drop_deeper_layers(weights, model.spec().text_encoder.layers);
    nn::copy_weights(weights, tensors::take_prefixed(nn::weights_of(model), text_encoder_prefix));
  });
  log_info("text encoder of {} layers from {}", model.spec().text_encoder.layers, source);
}

encoders::TextEncoderOptions read_text_encoder_config(const fs::path& file, const std::string& source) {
  const Json config = read_json(file);
  return within(source + ": config.json", [&] { return encoders::parse_text_encoder_config(config); });
}

encoders::TextEncoderOptions pretrained_text_options(const PretrainedOptions& options) {
  encoders::TextEncoderOptions sizes =
      read_text_encoder_config(net::Repository(options.text_encoder).file("config.json"), options.text_encoder);
  if (options.text_layers > sizes.layers)
    refuse("text_layers is {}, but {} has only {}", options.text_layers, options.text_encoder, sizes.layers);
  if (options.text_layers > 0) sizes.layers = options.text_layers;
  return sizes;
}

/// Without a config.json that names a known kind, the tokenizer is taken for BERT's: a vocab.txt is all that it needs.
const encoders::TextEncoderKind& kind_for_tokenizer(const net::Repository& repository) {
  std::string kind = encoders::TextEncoderOptions().kind;
  try {
    if (const auto file = repository.find("config.json")) kind = read_text_encoder_config(*file, "").kind;
  } catch (const InputError& error) {
    log_debug("the text encoder's kind is unknown: {}", error.what());
  }
  return encoders::text_encoders().at(kind);
}

/// The sizes of a text encoder that is trained from scratch. It is as wide as the rest of the model.
encoders::TextEncoderOptions fresh_text_options(const ModelRecipe& recipe, const text::Tokenizer& tokenizer) {
  return {.vocabulary = static_cast<int>(tokenizer.vocabulary().size()),
          .positions = recipe.input.segments() * recipe.input.max_query_len,
          .token_types = 1,
          .layers = recipe.pretrained.text_layers > 0 ? recipe.pretrained.text_layers : 2,
          .width = recipe.options.hidden_dim,
          .heads = recipe.options.nheads,
          .feedforward = recipe.options.dim_feedforward};
}

}  // namespace

std::shared_ptr<const text::Tokenizer> pretrained_tokenizer(const std::string& source) {
  const net::Repository repository(source);
  return kind_for_tokenizer(repository).load_tokenizer(repository);
}

std::shared_ptr<Model> make_pretrained_model(const ModelRecipe& recipe) {
  const PretrainedOptions& sources = recipe.pretrained;
  const std::optional<encoders::PretrainedVit> vit = open_foundation_encoder(recipe.options);
  const auto tokenizer = sources.has_text_encoder()
                             ? pretrained_tokenizer(sources.text_encoder)
                             : std::make_shared<const text::WordPiece>(text::WordPiece::from_texts(recipe.texts));
  auto model = make_model({.options = recipe.options,
                           .input = recipe.input,
                           .text_encoder = sources.has_text_encoder() ? pretrained_text_options(sources)
                                                                      : fresh_text_options(recipe, *tokenizer),
                           .tokenizer = tokenizer,
                           .colours = vit ? vit->colours : encoders::backbones().at(recipe.options.backbone).colours,
                           .pretrained_backbone = vit || sources.has_visual_weights(),
                           .trained_with_knowledge = recipe.with_knowledge,
                           .glossary = recipe.glossary,
                           .fields_of_view = recipe.fields_of_view,
                           .vit = vit ? std::optional(vit->options) : std::nullopt,
                           .scores_presence = vit && recipe.with_negatives && recipe.options.presence_weight > 0});
  if (vit) load_foundation_weights(*model, *vit);
  if (!vit && sources.has_visual_weights()) load_visual_weights(*model, sources.load_weights_path);
  if (sources.has_text_encoder()) load_text_weights(*model, sources.text_encoder);
  return model;
}

std::vector<fs::path> fetch_pretrained(const ModelOptions& model, const PretrainedOptions& options) {
  std::vector<fs::path> files;
  if (const std::optional<encoders::PretrainedVit> vit = open_foundation_encoder(model)) {
    files = vit->files;
    std::ranges::copy(encoders::clip_tokenizer_files(net::Repository(vit->source)), std::back_inserter(files));
  } else if (options.has_visual_weights()) {
    files = visual_weight_files(options.load_weights_path);
  }
  if (options.has_text_encoder()) {
    const net::Repository repository(options.text_encoder);
    files.push_back(repository.file("config.json"));
    const encoders::TextEncoderKind& kind = kind_for_tokenizer(repository);
    kind.load_tokenizer(repository);
    for (const std::string& name : kind.tokenizer_files) {
      if (const auto file = repository.find(name)) files.push_back(*file);
    }
    std::ranges::copy(repository.weights(), std::back_inserter(files));
  }
  return files;
}

}  // namespace pathvg::grounding
