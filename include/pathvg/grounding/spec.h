#pragma once

#include <map>
#include <string>

#include "pathvg/datasets/options.h"
#include "pathvg/grounding/options.h"
#include "pathvg/encoders/bert.h"
#include "pathvg/text/glossary.h"
#include "pathvg/text/wordpiece.h"

namespace pathvg {

/// All of a model but its weights.
struct ModelSpec {
  ModelOptions options;
  InputOptions input;
  BertOptions bert;
  WordPiece tokenizer;
  bool pretrained_backbone = true;  ///< Then it has frozen batch norm, else GroupNorm.
  bool trained_with_knowledge = false;
  Glossary glossary = {};                   ///< Of the training split.
  std::vector<double> fields_of_view = {};  ///< Of its images, in microns, where it gave their scale.

  /// Refuses sizes that do not fit together.
  void check() const;
  /// The transformers' sizes, for so many layers.
  [[nodiscard]] EncoderOptions encoder(int layers) const;
};

using Metadata = std::map<std::string, std::string>;

Metadata spec_to_metadata(const ModelSpec& spec);
ModelSpec spec_from_metadata(const Metadata& metadata);

/// From the keys of a BERT config.json.
BertOptions parse_bert_config(const Json& config);

}  // namespace pathvg
