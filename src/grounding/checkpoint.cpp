#include "pathvg/grounding/checkpoint.h"

#include "pathvg/core/fail.h"
#include "pathvg/core/version.h"
#include "pathvg/tensors/pth.h"
#include "pathvg/encoders/foreign_names.h"
#include "pathvg/grounding/pretrained.h"
#include "pathvg/nn/weights.h"

namespace pathvg {
namespace {

constexpr const char* weights_prefix = "model.";
constexpr const char* config_key = "pathvg.config";

bool is_released_file(const fs::path& path) {
  if (fs::is_directory(path))
    refuse("{}: is a folder; name a checkpoint in it, such as checkpoint_best.safetensors", path.string());
  return is_pth_file(path);
}

}  // namespace

Checkpoint::Checkpoint(const fs::path& path) : path_(path), released_(is_released_file(path)) {
  if (released_) {
    const PthFile file(path);
    contents_.tensors = file.state_dict();
    released_settings_ = within(path.string(), [&] { return read_released_settings(file.root()); });
  } else {
    contents_ = read_safetensors(path);
  }
}

Json Checkpoint::config() const {
  const auto found = contents_.metadata.find(config_key);
  if (found == contents_.metadata.end()) return Json::object();
  return within(path_.string(), [&] {
    Json config = parse_json(found->second);
    if (!config.is_object()) refuse("its config is damaged");
    return config;
  });
}

ModelOptions Checkpoint::model_options() const { return released_ ? released_settings_.model : spec().options; }

InputOptions Checkpoint::input_options() const { return released_ ? released_settings_.input : spec().input; }

ModelSpec Checkpoint::spec(const std::string& vocabulary) const {
  if (!released_) {
    if (!vocabulary.empty())
      refuse("{}: carries its own vocabulary; --vocab is for released .pth files", path_.string());
    return within(path_.string(), [&] { return spec_from_metadata(contents_.metadata); });
  }
  WordPiece tokenizer =
      vocabulary.empty() ? pretrained_tokenizer(PretrainedOptions().text_encoder) : WordPiece::from_file(vocabulary);
  const auto& [model, input] = released_settings_;
  return {model,
          input,
          {},
          std::move(tokenizer),
          /*pretrained_backbone=*/true,
          /*trained_with_knowledge=*/input.knowledge_segments > 0};
}

std::shared_ptr<Model> Checkpoint::load(const ModelSpec& spec, at::ScalarType dtype) const {
  return within(path_.string(), [&] {
    const SkipInitialization replaced;
    auto model = make_model(spec);
    model->to(dtype);
    copy_weights(released_ ? from_released_names(contents_.tensors) : take_prefixed(contents_.tensors, weights_prefix),
                 weights_of(*model));
    return model;
  });
}

std::shared_ptr<Model> Checkpoint::load_for_inference(const LoadOptions& options, at::ScalarType dtype) const {
  const auto& [vocabulary, imsize, max_query_len, knowledge_segments] = options;
  ModelSpec wanted = spec(vocabulary);
  if (max_query_len != 0) OptionSet(wanted.input).assign({{"max_query_len", max_query_len}});
  if (knowledge_segments >= 0) wanted.input.knowledge_segments = knowledge_segments;
  if (imsize != 0 && imsize != wanted.input.imsize) {
    if (wanted.options.model != "dense")
      refuse("{}: a {} model has learned positions for imsize {} only", path_.string(), wanted.options.model,
             wanted.input.imsize);
    OptionSet(wanted.input).assign({{"imsize", imsize}});
  }
  return load(wanted, dtype);
}

Safetensors checkpoint_contents(const Model& model, const Json& config) {
  Safetensors contents{{}, spec_to_metadata(model.spec())};
  contents.metadata[config_key] = json_line(config);
  contents.metadata["pathvg.written_by"] = version();
  add_prefixed(contents.tensors, weights_prefix, weights_of(model));
  return contents;
}

}  // namespace pathvg
