#pragma once

#include <memory>
#include <string>
#include <vector>

#include "grounding/models/model.h"

namespace pathvg::grounding {

/// What a new model is made from.
struct ModelRecipe {
  ModelOptions options;
  pipeline::InputOptions input;
  PretrainedOptions pretrained;
  /// The training split's texts. Without a pretrained text encoder, the vocabulary is built from them.
  std::vector<std::string> texts;
  bool with_knowledge = false;
  text::Glossary glossary = {};
  std::vector<double> fields_of_view = {};
  bool with_negatives = false;  ///< Whether training will say of some texts that they are absent.
};

/// A new model whose encoders hold the pretrained weights named, downloading them if need be.
std::shared_ptr<Model> make_pretrained_model(const ModelRecipe& recipe);

/// The tokenizer of a pretrained text encoder: a hub id or a folder.
std::shared_ptr<const text::Tokenizer> pretrained_tokenizer(const std::string& source);

/// Puts all that make_pretrained_model reads in the cache, and returns the files.
std::vector<fs::path> fetch_pretrained(const ModelOptions& model, const PretrainedOptions& options);

}  // namespace pathvg::grounding
