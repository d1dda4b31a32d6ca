#include "grounding/compat/released_file.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "data/splits/data_set.h"
#include "grounding/compat/released_names.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/nn/weights.h"
#include "ml/tensors/pth.h"

namespace pathvg::compat {
namespace {

/// The released code's name for each of the settings that it shares with us.
const std::map<std::string, std::string> shared_settings{{"backbone", "backbone"},
                                                         {"enc_layers", "enc_layers"},
                                                         {"hidden_dim", "hidden_dim"},
                                                         {"nheads", "nheads"},
                                                         {"imsize", "img_size"},
                                                         {"max_query_len", "max_query_len"},
                                                         {"dim_feedforward", "dim_feedforward"},
                                                         {"knowledge_segments", "knowledge_segments"}};

struct ReleasedSettings {
  grounding::ModelOptions model;
  pipeline::InputOptions input;
};

OptionSet declared(ReleasedSettings& settings) {
  OptionSet set(settings.model);
  settings.input.declare(set);
  return set;
}

void warn_if_not_published(const grounding::ModelSpec& spec) {
  ReleasedSettings own{spec.options, spec.input};
  ReleasedSettings published;
  const Json wanted = declared(published).values();
  std::vector<std::string> differing;
  for (const Json values = declared(own).values(); const auto& [key, value] : values.items()) {
    if (value != wanted[key] && key != "dropout" && key != "head_dim") differing.push_back(key);
  }
  const auto sizes = [](const encoders::TextEncoderOptions& bert) {
    return std::array{bert.vocabulary, bert.layers, bert.width};
  };
  if (sizes(spec.text_encoder) != sizes({})) differing.emplace_back("text encoder");
  if (!differing.empty())
    log_warning("the released code builds the published model, and this one differs in {}", fmt::join(differing, ", "));
}

/// Reads the settings from the "args" that the released code saves beside its weights, or returns the published
/// settings if there are none. A model that was trained on one of TransCP's own data sets reads no knowledge.
ReleasedSettings read_released_settings(const tensors::PickleValue& checkpoint) {
  ReleasedSettings settings;
  const tensors::PickleValue* arguments = checkpoint.find("args");
  if (arguments == nullptr) return settings;
  if (arguments->attributes != nullptr) arguments = arguments->attributes;
  for (const char* variant : {"dilation", "pre_norm", "box_xyxy"}) {
    if (const tensors::PickleValue* value = arguments->find(variant); value != nullptr && value->integer != 0)
      refuse("it was trained with --{}, which pathvg does not build", variant);
  }
  if (const tensors::PickleValue* name = arguments->find("dataset");
      name != nullptr && datasets::is_transcp_set(std::string(name->text)))
    settings.input.knowledge_segments = 0;
  const OptionSet options = declared(settings);
  for (const auto& [ours, theirs] : shared_settings) {
    const tensors::PickleValue* value = arguments->find(theirs);
    if (value != nullptr && value->kind == tensors::PickleValue::Kind::integer)
      options.assign({{ours, value->integer}});
    if (value != nullptr && value->kind == tensors::PickleValue::Kind::text) options.assign({{ours, value->text}});
  }
  return settings;
}

}  // namespace

grounding::Checkpoint open_checkpoint(const fs::path& path) {
  const fs::path file = nn::checkpoint_file(path);
  if (!tensors::is_pth_file(file)) return grounding::Checkpoint(file);
  const tensors::PthFile released(file);
  const TensorMap weights = released.state_dict();
  const auto [model, input] = within(file.string(), [&] { return read_released_settings(released.root()); });
  return {file, {model, input, [weights] { return from_released_names(weights); }}};
}

void write_released_file(const fs::path& path, const grounding::Model& model) {
  const grounding::ModelSpec& spec = model.spec();
  if (spec.options.model != "transcp")
    refuse("the released code has no {} model; export it as .safetensors", spec.options.model);
  if (spec.vit) refuse("the released code has no vision transformer; export it as .safetensors");
  if (!spec.pretrained_backbone)
    refuse("the released code has no ResNet with GroupNorm, which one trained afresh has; export it as .safetensors");
  warn_if_not_published(spec);

  const auto new_dict = [] { return c10::impl::GenericDict(c10::StringType::get(), c10::AnyType::get()); };
  auto weights = new_dict();
  for (const auto& [name, tensor] : to_released_names(nn::weights_of(model))) weights.insert(name, tensor.detach());
  auto arguments = new_dict();
  ReleasedSettings settings{spec.options, spec.input};
  const Json values = declared(settings).values();
  for (const auto& [ours, theirs] : shared_settings) {
    const Json& value = values[ours];
    arguments.insert(theirs, value.is_string() ? c10::IValue(value.get<std::string>()) : value.get<int64_t>());
  }
  auto checkpoint = new_dict();
  checkpoint.insert("model", weights);
  checkpoint.insert("args", arguments);
  tensors::write_pth(path, checkpoint);
}

}  // namespace pathvg::compat
