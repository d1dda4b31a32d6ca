#include "ml/encoders/vit_layouts.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "base/core/fail.h"
#include "ml/encoders/renaming.h"

namespace pathvg::encoders {
namespace {

bool is_timm_config(const Json& config) { return config.contains("architecture") && !config.contains("model_type"); }

std::string text_in(const Json& config, const char* key) {
  return config.contains(key) && config[key].is_string() ? config[key].get<std::string>() : "";
}

Json object_in(const Json& config, const std::string& key) {
  return config.contains(key) && config[key].is_object() ? config[key] : Json::object();
}

TensorMap with_our_vit_names(const TensorMap& foreign) {
  static const std::regex unused(
      R"(^(head|classifier|text_model|text_projection)\.|^logit_scale$|(^|\.)(pooler\.|mask_token$|position_ids$))");
  static const Renames rules{
      {R"(^(vit|dinov2|dinov2_with_registers|vision_model)\.)", ""},
      {R"(^(patch_embed\.proj|embeddings\.patch_embeddings\.projection|embeddings\.patch_embedding)\.)", "patch."},
      {R"(^(cls_token|embeddings\.(cls_token|class_embedding))$)", "class"},
      {R"(^(reg_token|register_tokens|embeddings\.register_tokens)$)", "registers"},
      {R"(^(pos_embed|embeddings\.position_embedding(s|\.weight))$)", "positions"},
      {R"(^(norm_pre|pre_layrnorm)\.)", "input_norm."},
      {R"(^(post_)?layernorm\.)", "norm."},
      {R"(^visual_projection\.)", "projection."},
  };
  return with_our_block_names(renamed(foreign, unused, rules));
}

/// timm's config has the heads only where they differ from those of the named architecture.
BlockOptions timm_block_defaults(const Json& config, const TensorMap& weights) {
  const auto width = static_cast<int>(tensor_with_axes(weights, "patch.weight", 4).size(0));
  // A head has 64 channels, except in the architectures called so400m, huge, giant and gigantic, which have 16 heads.
  const bool has_wide_heads = width == 1152 || width == 1280 || width == 1408 || width == 1664;
  BlockOptions block{.heads = has_wide_heads ? 16 : std::max(1, width / 64),
                     .epsilon = weights.contains("input_norm.weight") ? 1e-5 : 1e-6};
  if (text_in(config, "architecture").find("quickgelu") != std::string::npos) block.mlp = MlpKind::quick_gelu;
  for (const Json& place : {config, object_in(config, "model_args")}) {
    if (place.contains("num_heads")) OptionSet(block).assign({{"heads", place["num_heads"]}});
  }
  return block;
}

BlockOptions block_options_of(const Json& config, const TensorMap& weights) {
  if (is_timm_config(config)) return read_block_options(weights, Json::object(), timm_block_defaults(config, weights));
  const std::string type = text_in(config, "model_type");
  if (!type.starts_with("clip")) return read_block_options(weights, config, {.epsilon = type == "vit" ? 1e-12 : 1e-6});
  return read_block_options(weights, is_clip_config(config) ? clip_tower_config(config, "vision") : config,
                            {.mlp = MlpKind::quick_gelu, .epsilon = 1e-5});
}

/// Some tables of positions cover only the patches, some also the class token, and some the registers too. This adds
/// those first rows to their tokens, so that only the patches' are left. Returns the side of their grid.
int64_t fold_prefix_positions(TensorMap& weights, int64_t width) {
  const auto take_rows = [&](const std::string& name) {
    const auto entry = weights.extract(name);
    if (!entry) refuse("the weights have no {} embedding, which pathvg's vision transformer needs", name);
    if (entry.mapped().dim() == 0 || entry.mapped().size(-1) != width)
      refuse("the {} embedding is not {} wide, as the patches' is", name, width);
    return entry.mapped().reshape({1, -1, width}).to(at::kFloat);
  };
  std::vector<Tensor> tokens{take_rows("class")};
  if (weights.contains("registers")) tokens.push_back(take_rows("registers"));
  const Tensor prefix = weights["prefix"] = at::cat(tokens, 1);
  const Tensor table = take_rows("positions");
  for (const int64_t covered : {int64_t{1}, int64_t{0}, prefix.size(1)}) {
    const int64_t side = std::lround(std::sqrt(std::max<int64_t>(1, table.size(1) - covered)));
    if (covered + side * side != table.size(1)) continue;
    prefix.narrow(1, 0, covered).add_(table.narrow(1, 0, covered));
    weights["positions"] = table.slice(1, covered);
    return side;
  }
  refuse("its {} positions are not those of a square grid of patches", table.size(1));
}

}  // namespace

bool is_clip_config(const Json& config) { return text_in(config, "model_type") == "clip"; }

Json clip_tower_config(const Json& config, const std::string& tower) {
  // Older files also have a dictionary, which transformers prefers.
  const Json older = object_in(config, tower + "_config_dict");
  return older.empty() ? object_in(config, tower + "_config") : older;
}

void check_vit_config(const Json& config) {
  if (!config.is_object()) refuse("must be a JSON object, not {}", excerpt(config));
  static const std::regex supported("vit|dinov2(_with_registers)?|clip(_vision_model)?");
  const std::string kind = text_in(config, is_timm_config(config) ? "architecture" : "model_type").substr(0, 100);
  if (is_timm_config(config) ? kind.starts_with("vit_") : std::regex_match(kind, supported)) return;
  refuse("describes {}, and the encoder must be a vision transformer of timm, or transformers' ViT, Dinov2 or CLIP{}",
         kind.empty() ? "no kind of model" : "a " + excerpt(kind),
         kind.find("resnet") == std::string::npos ? "" : "; train takes a ResNet's weights with --load_weights_path");
}

Tensor tensor_with_axes(const TensorMap& weights, const std::string& name, int64_t axes) {
  if (!weights.contains(name) || weights.at(name).dim() != axes || weights.at(name).numel() == 0)
    refuse("the weights are not those of the model in config.json: nothing in them fits {}", name);
  return weights.at(name);
}

TensorMap with_our_block_names(const TensorMap& foreign) {
  static const std::regex nothing("^$");
  static const Renames rules{
      {R"(^encoder\.layers?\.)", "blocks."},
      {R"(\.(layernorm_before|layer_norm1)\.)", ".norm1."},
      {R"(\.(layernorm_after|layer_norm2)\.)", ".norm2."},
      {R"(\.(attention\.attention\.query|self_attn\.q_proj)\.)", ".query."},
      {R"(\.(attention\.attention\.key|self_attn\.k_proj)\.)", ".key."},
      {R"(\.(attention\.attention\.value|self_attn\.v_proj)\.)", ".value."},
      {R"(\.attn\.qkv\.)", ".qkv."},
      {R"(\.(attn\.proj|attention\.output\.dense|self_attn\.out_proj)\.)", ".output."},
      {R"(\.(mlp\.fc1|mlp\.weights_in|intermediate\.dense)\.)", ".linear1."},
      {R"(\.(mlp\.fc2|mlp\.weights_out|output\.dense)\.)", ".linear2."},
      {R"(\.(ls|layer_scale)([12])\.(gamma|lambda1)$)", ".scale$2"},
  };
  return with_attention_stacked(renamed(foreign, nothing, rules), ".qkv.");
}

BlockOptions read_block_options(const TensorMap& weights, const Json& config, BlockOptions defaults) {
  const Tensor first = tensor_with_axes(weights, "blocks.0.linear1.weight", 2);
  const Tensor second = tensor_with_axes(weights, "blocks.0.linear2.weight", 2);
  Json values = {
      {"width", first.size(1)}, {"feedforward", first.size(0)}, {"layer_scale", weights.contains("blocks.0.scale1")}};
  for (const auto& [theirs, ours] :
       {std::pair{"num_attention_heads", "heads"}, {"layer_norm_eps", "epsilon"}, {"hidden_act", "mlp"}}) {
    if (config.contains(theirs)) values[ours] = config[theirs];
  }
  if (first.size(0) == 2 * second.size(1)) values["mlp"] = "swiglu";
  OptionSet(defaults).assign(values);
  return defaults;
}

int count_blocks(const TensorMap& weights) {
  int count = 0;
  while (weights.contains(fmt::format("blocks.{}.norm1.weight", count))) ++count;
  return count;
}

ConvertedVit convert_vit(const Json& config, const TensorMap& foreign) {
  TensorMap weights = with_our_vit_names(foreign);
  VitOptions options{.block = block_options_of(config, weights)};
  const Tensor kernel = tensor_with_axes(weights, "patch.weight", 4);  // [D, 3, patch, patch]
  weights["patch.weight"] = kernel.permute({0, 2, 3, 1}).flatten(1);
  weights.try_emplace("patch.bias", at::zeros({options.block.width}));
  const int64_t grid = fold_prefix_positions(weights, options.block.width);
  const int64_t registers = weights["prefix"].size(1) - 1;
  const bool projects = weights.contains("projection.weight");
  OptionSet(options).assign({{"depth", count_blocks(weights)},
                             {"patch", kernel.size(3)},
                             {"grid", grid},
                             {"registers", registers},
                             {"antialias", is_timm_config(config) || registers > 0},
                             {"input_norm", weights.contains("input_norm.weight")},
                             {"projection", projects ? tensor_with_axes(weights, "projection.weight", 2).size(0) : 0}});
  return {options, std::move(weights)};
}

}  // namespace pathvg::encoders
