#include "pathvg/encoders/foreign_names.h"

#include <ATen/ops/cat.h>

#include "pathvg/encoders/renaming.h"

namespace pathvg {
namespace {

/// Our attention keeps query, key and value in one tensor.
TensorMap with_attention_stacked(TensorMap tensors) {
  const auto names = [](const std::string& query) {
    std::vector<std::string> parts;
    for (const char* part : {".query.", ".key.", ".value.", ".input."})
      parts.push_back(std::string(query).replace(query.find(".query."), 7, part));
    return parts;
  };
  for (const auto& [name, query] : TensorMap(tensors)) {
    if (name.find(".query.") == std::string::npos) continue;
    const auto parts = names(name);
    const auto matches = [&](const std::string& part) {
      return tensors.contains(part) && tensors[part].sizes() == query.sizes();
    };
    if (query.dim() == 0 || !matches(parts[1]) || !matches(parts[2])) continue;
    tensors[parts[3]] = at::cat({query, tensors[parts[1]], tensors[parts[2]]});
    for (size_t i = 0; i < 3; ++i) tensors.erase(parts[i]);
  }
  return tensors;
}

/// Outside the backbone, our 1x1 convolutions are linear layers.
TensorMap with_pointwise_as_linear(TensorMap tensors) {
  for (auto& [name, tensor] : tensors) {
    if (tensor.dim() == 4 && name.find("backbone.") == std::string::npos) tensor = tensor.squeeze({2, 3});
  }
  return tensors;
}

Renames with_torch_attention(Renames rules) {
  rules.insert(rules.end(), {{R"(\.(self_attn|img2text_attn)\.)", ".attention."},
                             {R"(\.in_proj_)", ".input."},
                             {R"(\.out_proj\.)", ".output."}});
  return rules;
}

}  // namespace

TensorMap from_visual_names(const TensorMap& foreign) {
  static const std::regex unused(
      R"(num_batches_tracked$|^fc\.|^(model|transformer)\.decoder\.|^(model\.query_position_embeddings|query_embed)\.|)"
      R"(^(class_labels_classifier|bbox_predictor|class_embed|bbox_embed)\.)");
  static const Renames rules = with_torch_attention({
      {R"(^(model\.backbone\.(conv_encoder\.)?model|backbone\.0\.body)\.)", ""},
      {R"(^(conv1|bn1|layer\d)\.)", "backbone.$1."},
      {R"(\.downsample\.0\.)", ".shortcut."},
      {R"(\.downsample\.1\.)", ".shortcut.bn."},
      {R"(\.bn(\d)\.)", ".conv$1.bn."},
      {R"(^backbone\.conv1\.)", "backbone.stem."},
      {R"(\.bn\.weight$)", ".scale"},
      {R"(\.bn\.bias$)", ".shift"},
      {R"(\.bn\.running_mean$)", ".mean"},
      {R"(\.bn\.running_var$)", ".variance"},
      {R"(^(model\.input_projection|input_proj)\.)", "projection."},
      {R"(^(model|transformer|trans_encoder)\.encoder\.layers\.)", "encoder."},
      {R"(\.q_proj\.)", ".query."},
      {R"(\.k_proj\.)", ".key."},
      {R"(\.v_proj\.)", ".value."},
      {R"(\.o_proj\.)", ".output."},
      {R"(\.(mlp\.)?fc(\d)\.)", ".linear$2."},
      {R"(\.self_attn_layer_norm\.)", ".norm1."},
      {R"(\.final_layer_norm\.)", ".norm2."},
  });
  return with_pointwise_as_linear(with_attention_stacked(renamed(foreign, unused, rules)));
}

TensorMap from_bert_names(const TensorMap& foreign) {
  static const std::regex unused(R"(^(cls|classifier|qa_outputs)\.|^(bert\.)?pooler\.|\.(position|token_type)_ids$)");
  static const Renames rules{
      {R"(^bert\.)", ""},
      {R"(\.gamma$)", ".weight"},
      {R"(\.beta$)", ".bias"},
      {R"(^embeddings\.(word|position|token_type)_embeddings\.)", "$1s."},
      {R"(^embeddings\.LayerNorm\.)", "norm."},
      {R"(^encoder\.layer\.)", "encoder."},
      {R"(\.attention\.self\.)", ".attention."},
      {R"(\.attention\.output\.dense\.)", ".attention.output."},
      {R"(\.attention\.output\.LayerNorm\.)", ".norm1."},
      {R"(\.intermediate\.dense\.)", ".linear1."},
      {R"(\.output\.dense\.)", ".linear2."},
      {R"(\.output\.LayerNorm\.)", ".norm2."},
  };
  return with_attention_stacked(renamed(foreign, unused, rules));
}

TensorMap from_released_names(const TensorMap& foreign) {
  static const std::regex unused(R"(^textmodel\.bert\.|\.(vis|text)_query_embed\.)");
  static const Renames rules = with_torch_attention({
      {R"(^bert_proj\.)", "word_projection."},
      {R"(^textmodel\.lstm\.)", "phrase.gru."},
      {R"(^textmodel\.sub_attn\.fc\.)", "phrase.scorer."},
      {R"(^lstm_proj\.)", "phrase.projection."},
      {R"(^bbox_regression\.layer\.extra_encoder_layers\.0\.(tf_)?)", "disentangler."},
      {R"(\.text_proj\.layers\.0\.)", ".text_projection."},
      {R"(\.img_proj\.layers\.0\.)", ".image_projection."},
      {R"(\.norm_img\.)", ".norm."},
      {R"(^bbox_regression\.layer\.prototypelearner\.(conv_)?)", "inheritor."},
      {R"(\.prototype\.)", ".bank."},
      {R"(\.pos_line\.)", ".projection."},
      {R"(\.gate_fc\.)", ".gate."},
      {R"(^bbox_regression\.v_transformer\.encoder\.layers\.)", "regressor.encoder."},
      {R"(^bbox_regression\.v_pos_embed\.weight$)", "regressor.positions"},
      {R"(^bbox_regression\.reg_token\.weight$)", "regressor.token"},
      {R"(^bbox_regression\.norm\.)", "regressor.norm."},
      {R"(^bbox_embed\.layers\.0\.)", "regressor.hidden1."},
      {R"(^bbox_embed\.layers\.1\.)", "regressor.hidden2."},
      {R"(^bbox_embed\.layers\.2\.)", "regressor.output."},
  });
  TensorMap visual;
  TensorMap bert;
  TensorMap rest;
  for (const auto& [original, tensor] : foreign) {
    // PyTorch's DDP wrapper adds the prefix.
    const std::string name = original.substr(original.starts_with("module.") ? 7 : 0);
    const bool is_visual =
        name.starts_with("backbone.") || name.starts_with("input_proj.") || name.starts_with("trans_encoder.");
    TensorMap& others = name.starts_with("bert.") ? bert : rest;
    (is_visual ? visual : others).emplace(name, tensor);
  }
  TensorMap ours = with_pointwise_as_linear(renamed(rest, unused, rules));
  add_prefixed(ours, "visual.", from_visual_names(visual));
  add_prefixed(ours, "bert.", from_bert_names(bert));
  return ours;
}

}  // namespace pathvg
