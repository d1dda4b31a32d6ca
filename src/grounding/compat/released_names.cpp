#include "grounding/compat/released_names.h"

#include <ATen/ops/zeros.h>

#include "ml/encoders/foreign_names.h"
#include "ml/encoders/renaming.h"

namespace pathvg::compat {
namespace {

const encoders::Renames& rules_to_released() {
  static const encoders::Renames rules{
      {R"(^(visual\.backbone\..*)\.scale$)", "$1.bn.weight"},
      {R"(^(visual\.backbone\..*)\.shift$)", "$1.bn.bias"},
      {R"(\.mean$)", ".bn.running_mean"},
      {R"(\.variance$)", ".bn.running_var"},
      {R"(\.stem\.)", ".conv1."},
      {R"(\.conv(\d)\.bn\.)", ".bn$1."},
      {R"(\.shortcut\.bn\.)", ".downsample.1."},
      {R"(\.shortcut\.)", ".downsample.0."},
      {R"(^visual\.backbone\.)", "backbone.0.body."},
      {R"(^visual\.projection\.)", "input_proj."},
      {R"(^visual\.encoder\.)", "trans_encoder.encoder.layers."},

      {R"(^bert\.(word|position|token_type)s\.)", "bert.embeddings.$1_embeddings."},
      {R"(^bert\.norm\.)", "bert.embeddings.LayerNorm."},
      {R"(^bert\.encoder\.)", "bert.encoder.layer."},
      {R"(^(bert\..*)\.attention\.input\.)", "$1.attention.self.stacked."},
      {R"(^(bert\..*)\.attention\.output\.)", "$1.attention.output.dense."},
      {R"(^(bert\..*)\.norm1\.)", "$1.attention.output.LayerNorm."},
      {R"(^(bert\..*)\.linear1\.)", "$1.intermediate.dense."},
      {R"(^(bert\..*)\.linear2\.)", "$1.output.dense."},
      {R"(^(bert\..*)\.norm2\.)", "$1.output.LayerNorm."},

      {R"(\.attention\.input\.)", ".self_attn.in_proj_"},
      {R"(\.attention\.output\.(weight|bias)$)", ".self_attn.out_proj.$1"},
      {R"(^word_projection\.)", "bert_proj."},
      {R"(^phrase\.gru\.)", "textmodel.lstm."},
      {R"(^phrase\.scorer\.)", "textmodel.sub_attn.fc."},
      {R"(^phrase\.projection\.)", "lstm_proj."},
      {R"(^disentangler\.self_attn\.)", "disentangler.img2text_attn."},
      {R"(\.text_projection\.)", ".text_proj.layers.0."},
      {R"(\.image_projection\.)", ".img_proj.layers.0."},
      {R"(^disentangler\.norm\.)", "disentangler.norm_img."},
      {R"(^disentangler\.(scale|sigma)$)", "disentangler.tf_$1"},
      {R"(^disentangler\.)", "bbox_regression.layer.extra_encoder_layers.0."},
      {R"(^inheritor\.(head|tail)\.)", "inheritor.conv_$1."},
      {R"(\.bank\.)", ".prototype."},
      {R"(^inheritor\.projection\.)", "inheritor.pos_line."},
      {R"(\.gate\.)", ".gate_fc."},
      {R"(^inheritor\.)", "bbox_regression.layer.prototypelearner."},
      {R"(^regressor\.encoder\.)", "bbox_regression.v_transformer.encoder.layers."},
      {R"(^regressor\.positions$)", "bbox_regression.v_pos_embed.weight"},
      {R"(^regressor\.token$)", "bbox_regression.reg_token.weight"},
      {R"(^regressor\.norm\.)", "bbox_regression.norm."},
      {R"(^regressor\.hidden1\.)", "bbox_embed.layers.0."},
      {R"(^regressor\.hidden2\.)", "bbox_embed.layers.1."},
      {R"(^regressor\.output\.)", "bbox_embed.layers.2."},
  };
  return rules;
}

}  // namespace

TensorMap from_released_names(const TensorMap& foreign) {
  static const std::regex unused(R"(^textmodel\.bert\.|\.(vis|text)_query_embed\.)");
  static const encoders::Renames rules = encoders::with_torch_attention({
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
  TensorMap ours = encoders::with_pointwise_as_linear(encoders::renamed(rest, unused, rules));
  tensors::add_prefixed(ours, "visual.", encoders::from_visual_names(visual));
  tensors::add_prefixed(ours, "bert.", encoders::from_bert_names(bert));
  return ours;
}

TensorMap to_released_names(const TensorMap& ours) {
  static const std::regex none("^$");
  static const std::regex pointwise(R"((^input_proj|\.conv_head|\.conv_tail|\.gate_fc)\.weight$)");
  constexpr std::string_view stacked = "stacked";
  TensorMap theirs;
  for (const auto& [name, tensor] : encoders::renamed(ours, none, rules_to_released())) {
    if (const size_t place = name.find(stacked); place != std::string::npos) {
      for (size_t index = 0; const char* part : {"query", "key", "value"})
        theirs[std::string(name).replace(place, stacked.size(), part)] = tensor.chunk(3)[index++].clone();
    } else {
      theirs[name] = std::regex_search(name, pointwise) ? tensor.unsqueeze(2).unsqueeze(3) : tensor;
    }
  }
  const Tensor words = theirs.at("bert_proj.weight");  // [D, BERT's width]
  theirs["bert.pooler.dense.weight"] = at::zeros({words.size(1), words.size(1)});
  theirs["bert.pooler.dense.bias"] = at::zeros({words.size(1)});
  for (const std::string kind : {"vis", "text"})
    theirs["bbox_regression.layer." + kind + "_query_embed.weight"] = at::zeros({1, words.size(0)});
  // The released checkpoints hold BERT's tensors twice, under two prefixes.
  tensors::add_prefixed(theirs, "textmodel.bert.", tensors::take_prefixed(theirs, "bert."));
  return theirs;
}

}  // namespace pathvg::compat
