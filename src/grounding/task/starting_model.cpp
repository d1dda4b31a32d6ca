#include "grounding/task/starting_model.h"

#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/splits/knowledge.h"
#include "data/splits/questions.h"
#include "grounding/models/pretrained.h"

namespace pathvg::tasks {
namespace {

bool reads_knowledge(const pipeline::InputOptions& input, const datasets::Split& train) {
  return input.knowledge_segments > 0 && train.rows_with_knowledge() > 0;
}

void refuse_other_architecture(const grounding::Checkpoint& checkpoint, grounding::ModelOptions wanted) {
  grounding::ModelOptions saved = checkpoint.model_options();
  saved.dropout = wanted.dropout;
  saved.presence_weight = wanted.presence_weight;
  const Json saved_values = OptionSet(saved).values();
  for (const Json values = OptionSet(wanted).values(); const auto& [key, value] : values.items()) {
    if (value != saved_values[key])
      refuse("{}: its {} is {}, not {}; leave that setting out", checkpoint.path().string(), key,
             saved_values[key].dump(), value.dump());
  }
}

}  // namespace

std::shared_ptr<grounding::Model> start_from_pretrained(const grounding::ModelOptions& options,
                                                        const pipeline::InputOptions& input,
                                                        const grounding::PretrainedOptions& pretrained,
                                                        const datasets::Split& train) {
  const bool with_knowledge = reads_knowledge(input, train);
  auto model =
      grounding::make_pretrained_model({.options = options,
                                        .input = input,
                                        .pretrained = pretrained,
                                        .texts = datasets::all_texts(train, input.knowledge_segments > 0),
                                        .with_knowledge = with_knowledge,
                                        .glossary = with_knowledge ? datasets::learn_glossary(train) : text::Glossary(),
                                        .fields_of_view = datasets::fields_of_view(train),
                                        .with_negatives = train.has_negatives()});
  model->set_trained_texts(datasets::trained_texts(train));
  return model;
}

std::shared_ptr<grounding::Model> start_from_checkpoint(const grounding::Checkpoint& checkpoint,
                                                        const fs::path& vocabulary,
                                                        const grounding::ModelOptions& options,
                                                        const pipeline::InputOptions& input,
                                                        const datasets::Split& train, at::ScalarType dtype) {
  refuse_other_architecture(checkpoint, options);
  const bool with_knowledge = reads_knowledge(input, train);
  grounding::ModelSpec spec = checkpoint.spec(vocabulary);
  if (spec.trained_with_knowledge && !with_knowledge)
    log_warning("{} was trained with knowledge, but {} has none", checkpoint.path().string(), train.source);
  if (options.presence_weight > 0 && !spec.scores_presence && train.has_negatives())
    log_warning("presence_weight has no effect, since {} was not built to judge presence", checkpoint.path().string());
  spec.options = options;
  spec.input = input;
  spec.trained_with_knowledge = with_knowledge;
  spec.glossary = with_knowledge ? datasets::learn_glossary(train) : text::Glossary();
  if (const auto fields = datasets::fields_of_view(train); !fields.empty()) spec.fields_of_view = fields;
  log_info("starting from {}", checkpoint.path().string());
  spec.trained_texts = datasets::trained_texts(train);
  spec.thresholds = {};
  const grounding::Scoring learned = std::exchange(spec.scoring, grounding::Scoring::per_position);
  auto model = checkpoint.load(spec, dtype);
  if (learned != spec.scoring) model->reset_scoring();
  return model;
}

}  // namespace pathvg::tasks
