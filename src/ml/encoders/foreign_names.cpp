#include "ml/encoders/foreign_names.h"

#include "base/core/fail.h"
#include "ml/encoders/renaming.h"

namespace pathvg::encoders {
namespace {

/// Lightning, MoCo and their like keep a ResNet under a prefix, beside heads and copies of their own. Returns just that
/// ResNet, or all the tensors if they have no such prefix or are a DETR's.
TensorMap without_wrapper(const TensorMap& foreign) {
  constexpr std::string_view landmark = "layer1.0.conv1.weight";
  std::vector<std::string> prefixes;
  for (const auto& [name, tensor] : foreign) {
    if (name.ends_with(landmark)) prefixes.push_back(name.substr(0, name.size() - landmark.size()));
    if (name.find("encoder.layers.0.") != std::string::npos) return foreign;
  }
  if (prefixes.size() > 1) {
    // Of two copies, the one that was trained by gradients is the one that its authors use.
    static const std::regex copy("encoder_k|momentum|teacher|target|ema");
    std::erase_if(prefixes,
                  [](const std::string& prefix) { return prefix.size() < 200 && std::regex_search(prefix, copy); });
    if (prefixes.size() != 1) refuse("holds several ResNets; save the one that you mean by itself");
  }
  return prefixes.empty() ? foreign : tensors::take_prefixed(foreign, prefixes[0]);
}

}  // namespace

TensorMap from_visual_names(const TensorMap& foreign) {
  static const std::regex unused(
      R"(num_batches_tracked$|^(fc|classifier)\.|^(model|transformer)\.decoder\.|^(model\.query_position_embeddings|query_embed)\.|)"
      R"(^(class_labels_classifier|bbox_predictor|class_embed|bbox_embed)\.)");
  static const Renames rules = with_torch_attention({
      {R"(^(model\.backbone\.(conv_encoder\.)?model|backbone\.0\.body)\.)", ""},
      // These are the names of transformers' own ResNet, which counts stages and convolutions from 0.
      {R"(^(resnet\.)?embedder\.embedder\.)", "conv1."},
      {R"(^(resnet\.)?encoder\.stages\.0\.layers\.)", "layer1."},
      {R"(^(resnet\.)?encoder\.stages\.1\.layers\.)", "layer2."},
      {R"(^(resnet\.)?encoder\.stages\.2\.layers\.)", "layer3."},
      {R"(^(resnet\.)?encoder\.stages\.3\.layers\.)", "layer4."},
      {R"(\.layer\.0\.)", ".conv1."},
      {R"(\.layer\.1\.)", ".conv2."},
      {R"(\.layer\.2\.)", ".conv3."},
      {R"(\.convolution\.)", "."},
      {R"(\.normalization\.)", ".bn."},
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
  return with_pointwise_as_linear(with_attention_stacked(renamed(without_wrapper(foreign), unused, rules), ".input."));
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
  return with_attention_stacked(renamed(foreign, unused, rules), ".input.");
}

}  // namespace pathvg::encoders
