#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pathvg/grounding/model.h"

namespace pathvg {

/// What a new model is made from.
struct ModelRecipe {
  ModelOptions options;
  InputOptions input;
  PretrainedOptions pretrained;
  std::vector<std::string> texts;  ///< Of the training split: the vocabulary, where no encoder brings one.
  bool with_knowledge = false;
  Glossary glossary = {};
  std::vector<double> fields_of_view = {};
};

/// A new model whose encoders hold the pretrained weights named, downloading them if need be.
std::shared_ptr<Model> make_pretrained_model(const ModelRecipe& recipe);

/// The tokenizer of a BERT-shaped model: a hub id or a folder.
WordPiece pretrained_tokenizer(const std::string& source);

/// Puts all that make_pretrained_model reads in the cache, and returns the files.
std::vector<fs::path> fetch_pretrained(const PretrainedOptions& options);

}  // namespace pathvg
