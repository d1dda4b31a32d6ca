#include "pathvg/grounding/pretrained.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"
#include "pathvg/net/hub.h"
#include "pathvg/tensors/pth.h"
#include "pathvg/encoders/foreign_names.h"
#include "pathvg/nn/weights.h"

namespace pathvg {
namespace {

fs::path visual_weights_file(const std::string& source) {
  if (fs::is_regular_file(source)) return source;
  for (const char* extension : {".pth", ".pt", ".bin", ".safetensors"}) {
    if (ascii_lower(source).ends_with(extension)) refuse("{}: no such file", source);
  }
  return Repository(source).weights();
}

/// Erases the encoder layers from `kept` on, which a shallower model leaves unused.
void drop_deeper_layers(TensorMap& weights, int kept) {
  for (int layer = kept;; ++layer) {
    const std::string prefix = fmt::format("encoder.{}.", layer);
    if (std::erase_if(weights, [&](const auto& entry) { return entry.first.starts_with(prefix); }) == 0) return;
  }
}

void load_visual_weights(const Model& model, const std::string& source) {
  const TensorMap foreign = read_weights(visual_weights_file(source));
  within(source, [&] {
    if (!take_prefixed(foreign, "bbox_regression.").empty() || !take_prefixed(foreign, "model.visual.").empty()) {
      refuse("this is a whole grounding model; start from it with --init_from");
    }
    TensorMap weights = from_visual_names(foreign);
    drop_deeper_layers(weights, model.spec().options.enc_layers);
    TensorMap wanted = take_prefixed(weights_of(model), "visual.");
    const bool is_detr = weights.contains("projection.weight");
    if (!is_detr) std::erase_if(wanted, [](const auto& entry) { return !entry.first.starts_with("backbone."); });
    copy_weights(weights, wanted);
    logger().info("{} from {}", is_detr ? "backbone and visual encoder" : "backbone", source);
  });
}

void load_text_weights(const Model& model, const std::string& source) {
  const TensorMap foreign = read_weights(Repository(source).weights());
  within(source, [&] {
    TensorMap weights = from_bert_names(foreign);
    drop_deeper_layers(weights, model.spec().bert.layers);
    copy_weights(weights, take_prefixed(weights_of(model), "bert."));
  });
  logger().info("text encoder of {} layers from {}", model.spec().bert.layers, source);
}

BertOptions pretrained_bert_options(const PretrainedOptions& options) {
  const Json config = read_json(Repository(options.text_encoder).file("config.json"));
  BertOptions bert = within(options.text_encoder + ": config.json", [&] { return parse_bert_config(config); });
  if (options.text_layers > bert.layers)
    refuse("text_layers is {}, but {} has only {}", options.text_layers, options.text_encoder, bert.layers);
  if (options.text_layers > 0) bert.layers = options.text_layers;
  return bert;
}

/// As wide as the rest of the model.
BertOptions fresh_bert_options(const ModelRecipe& recipe, const WordPiece& tokenizer) {
  return {.vocabulary = static_cast<int>(tokenizer.vocabulary().size()),
          .positions = recipe.input.segments() * recipe.input.max_query_len,
          .token_types = 1,
          .layers = recipe.pretrained.text_layers > 0 ? recipe.pretrained.text_layers : 2,
          .width = recipe.options.hidden_dim,
          .heads = recipe.options.nheads,
          .feedforward = recipe.options.dim_feedforward};
}

}  // namespace

WordPiece pretrained_tokenizer(const std::string& source) {
  const Repository repository(source);
  const fs::path vocabulary = repository.file("vocab.txt");
  const auto config_file = repository.find("tokenizer_config.json");
  const Json config = config_file ? read_json(*config_file) : Json::object();
  const auto flag = [&](const char* key, bool fallback) {
    return config.contains(key) && config[key].is_boolean() ? config[key].get<bool>() : fallback;
  };
  const bool lower_case = flag("do_lower_case", true);
  return WordPiece::from_file(vocabulary,
                              {lower_case, flag("strip_accents", lower_case), flag("tokenize_chinese_chars", true)});
}

std::shared_ptr<Model> make_pretrained_model(const ModelRecipe& recipe) {
  const PretrainedOptions& sources = recipe.pretrained;
  WordPiece tokenizer =
      sources.has_text_encoder() ? pretrained_tokenizer(sources.text_encoder) : WordPiece::from_texts(recipe.texts);
  const BertOptions bert =
      sources.has_text_encoder() ? pretrained_bert_options(sources) : fresh_bert_options(recipe, tokenizer);
  auto model = make_model({recipe.options, recipe.input, bert, std::move(tokenizer), sources.has_visual_weights(),
                           recipe.with_knowledge, recipe.glossary, recipe.fields_of_view});
  if (sources.has_visual_weights()) load_visual_weights(*model, sources.load_weights_path);
  if (sources.has_text_encoder()) load_text_weights(*model, sources.text_encoder);
  return model;
}

std::vector<fs::path> fetch_pretrained(const PretrainedOptions& options) {
  std::vector<fs::path> files;
  if (options.has_visual_weights()) files.push_back(visual_weights_file(options.load_weights_path));
  if (options.has_text_encoder()) {
    const Repository repository(options.text_encoder);
    for (const char* name : {"config.json", "vocab.txt"}) files.push_back(repository.file(name));
    if (const auto file = repository.find("tokenizer_config.json")) files.push_back(*file);
    files.push_back(repository.weights());
  }
  return files;
}

}  // namespace pathvg
