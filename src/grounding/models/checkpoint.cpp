#include "grounding/models/checkpoint.h"

#include "base/core/fail.h"
#include "base/text/wordpiece.h"
#include "grounding/models/pretrained.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/nn/weights.h"

namespace pathvg::grounding {

Checkpoint::Checkpoint(const fs::path& path) : path_(path), contents_(nn::read_checkpoint(path)) {}

Json Checkpoint::config() const {
  return within(path_.string(), [&] { return nn::stored_config(contents_); });
}

ModelOptions Checkpoint::model_options() const { return imported_ ? imported_->options : spec().options; }

pipeline::InputOptions Checkpoint::input_options() const { return imported_ ? imported_->input : spec().input; }

ModelSpec Checkpoint::spec(const fs::path& vocabulary) const {
  if (!imported_) {
    if (!vocabulary.empty())
      refuse("{}: carries its own vocabulary; --vocab is for released .pth files", path_.string());
    return within(path_.string(), [&] { return spec_from_metadata(contents_.metadata); });
  }
  return {.options = imported_->options,
          .input = imported_->input,
          .text_encoder = {},
          .tokenizer = vocabulary.empty()
                           ? pretrained_tokenizer(PretrainedOptions().text_encoder)
                           : std::make_shared<const text::WordPiece>(text::WordPiece::from_file(vocabulary)),
          .trained_with_knowledge = imported_->input.knowledge_segments > 0};
}

std::shared_ptr<Model> Checkpoint::load(const ModelSpec& spec, at::ScalarType dtype) const {
  const pipeline::InputOptions trained = input_options();
  if (!traits_of(spec.options).takes_any_text_layout && (spec.input.max_query_len != trained.max_query_len ||
                                                         spec.input.knowledge_segments != trained.knowledge_segments))
    refuse("{}: has learned positions for max_query_len {} and knowledge_segments {} only; leave those settings out",
           path_.string(), trained.max_query_len, trained.knowledge_segments);
  return within(path_.string(), [&] {
    const nn::SkipInitialization replaced;
    auto model = make_model(spec);
    model->to(dtype);
    nn::copy_weights(imported_ ? imported_->weights() : nn::stored_weights(contents_), nn::weights_of(*model));
    return model;
  });
}

std::shared_ptr<Model> Checkpoint::load_for_inference(const LoadOptions& options, at::ScalarType dtype) const {
  ModelSpec wanted = spec(options.vocab);
  // These go through the OptionSet, which checks their ranges.
  if (options.max_query_len != 0) OptionSet(wanted.input).assign({{"max_query_len", options.max_query_len}});
  if (options.knowledge_segments >= 0) wanted.input.knowledge_segments = options.knowledge_segments;
  if (options.imsize != 0 && options.imsize != wanted.input.imsize) {
    if (!traits_of(wanted.options).takes_any_canvas)
      refuse("{}: a {} model has learned positions for imsize {} only", path_.string(), wanted.options.model,
             wanted.input.imsize);
    OptionSet(wanted.input).assign({{"imsize", options.imsize}});
  }
  return load(wanted, dtype);
}

void write_checkpoint(const fs::path& path, const Model& model, const Json& config) {
  tensors::write_safetensors(path, nn::checkpoint_contents(model, spec_to_metadata(model.spec()), config));
}

}  // namespace pathvg::grounding
