#include "support/tiny_encoders.h"

#include <numeric>

#include "base/core/digest.h"
#include "base/core/random.h"

namespace pathvg {
namespace {

constexpr int64_t tiny_width = 16;

void add_linear(TensorShapes& shapes, const std::string& name, int64_t in, int64_t out) {
  shapes[name + ".weight"] = {out, in};
  shapes[name + ".bias"] = {out};
}

void add_norm(TensorShapes& shapes, const std::string& name) {
  shapes[name + ".weight"] = shapes[name + ".bias"] = {tiny_width};
}

void add_clip_blocks(TensorShapes& shapes, const std::string& tower) {
  for (const std::string& block : {tower + ".encoder.layers.0.", tower + ".encoder.layers.1."}) {
    for (const char* part : {"self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj"})
      add_linear(shapes, block + part, tiny_width, tiny_width);
    add_linear(shapes, block + "mlp.fc1", tiny_width, 24);
    add_linear(shapes, block + "mlp.fc2", 24, tiny_width);
    add_norm(shapes, block + "layer_norm1");
    add_norm(shapes, block + "layer_norm2");
  }
}

void write_colours(const fs::path& folder) {
  write_json(folder / "preprocessor_config.json", {{"image_mean", {0.7, 0.6, 0.5}}, {"image_std", {0.2, 0.25, 0.3}}});
}

}  // namespace

void write_seeded_weights(const fs::path& file, const TensorShapes& shapes) {
  Json header;
  std::vector<float> values;
  for (const auto& [name, shape] : shapes) {
    Random random(std::stoull(sha256(name).substr(0, 8), nullptr, 16), Stream::synthesis);
    const size_t start = values.size();
    const bool is_gain = shape.size() == 1 && name.ends_with("weight");
    values.resize(start + std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
    for (size_t index = start; index < values.size(); ++index)
      values[index] = static_cast<float>(random.uniform(-0.4, 0.4) + (is_gain ? 1 : 0));
    header[name] = {{"dtype", "F32"}, {"shape", shape}, {"data_offsets", {4 * start, 4 * values.size()}}};
  }
  const std::string text = header.dump();
  const uint64_t length = text.size();
  write_file(file, std::string(reinterpret_cast<const char*>(&length), 8) + text +
                       std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size()));
}

TensorShapes tiny_dinov2_shapes() {
  TensorShapes shapes{{"embeddings.cls_token", {1, 1, tiny_width}},
                      {"embeddings.mask_token", {1, tiny_width}},
                      {"embeddings.register_tokens", {1, 2, tiny_width}},
                      {"embeddings.position_embeddings", {1, 17, tiny_width}},
                      {"embeddings.patch_embeddings.projection.weight", {tiny_width, 3, 8, 8}},
                      {"embeddings.patch_embeddings.projection.bias", {tiny_width}}};
  add_norm(shapes, "layernorm");
  for (const std::string block : {"encoder.layer.0.", "encoder.layer.1."}) {
    for (const char* part : {"attention.attention.query", "attention.attention.key", "attention.attention.value",
                             "attention.output.dense"})
      add_linear(shapes, block + part, tiny_width, tiny_width);
    add_linear(shapes, block + "mlp.weights_in", tiny_width, 96);
    add_linear(shapes, block + "mlp.weights_out", 48, tiny_width);
    add_norm(shapes, block + "norm1");
    add_norm(shapes, block + "norm2");
    shapes[block + "layer_scale1.lambda1"] = shapes[block + "layer_scale2.lambda1"] = {tiny_width};
  }
  return shapes;
}

std::string write_tiny_dinov2(const fs::path& folder) {
  write_json(folder / "config.json", {{"model_type", "dinov2_with_registers"},
                                      {"hidden_size", tiny_width},
                                      {"num_hidden_layers", 2},
                                      {"num_attention_heads", 2},
                                      {"image_size", 32},
                                      {"patch_size", 8},
                                      {"num_register_tokens", 2},
                                      {"use_swiglu_ffn", true}});
  write_colours(folder);
  write_seeded_weights(folder / "model.safetensors", tiny_dinov2_shapes());
  return folder;
}

std::string write_tiny_clip(const fs::path& folder) {
  Json vocabulary;
  for (const char* ending : {"", "</w>"}) {
    for (char letter = '!'; letter <= '~'; ++letter)
      vocabulary.emplace(letter + std::string(ending), vocabulary.size());
  }
  for (const char* piece : {"an", "gl", "and</w>", "gland</w>", "<|startoftext|>", "<|endoftext|>"})
    vocabulary.emplace(piece, vocabulary.size());
  write_json(folder / "vocab.json", vocabulary);
  write_file(folder / "merges.txt", "#version: 0.2\na n\ng l\nan d</w>\ngl and</w>\n");

  const Json tower = {
      {"hidden_size", tiny_width}, {"intermediate_size", 24}, {"num_hidden_layers", 2}, {"num_attention_heads", 2}};
  Json config = {{"model_type", "clip"}, {"projection_dim", 8}, {"vision_config", tower}, {"text_config", tower}};
  config["vision_config"].update({{"image_size", 32}, {"patch_size", 8}});
  config["text_config"].update(
      {{"vocab_size", vocabulary.size()}, {"max_position_embeddings", 12}, {"eos_token_id", vocabulary.size() - 1}});
  write_json(folder / "config.json", config);
  write_colours(folder);

  TensorShapes shapes{{"logit_scale", {}},
                      {"vision_model.embeddings.class_embedding", {tiny_width}},
                      {"vision_model.embeddings.patch_embedding.weight", {tiny_width, 3, 8, 8}},
                      {"vision_model.embeddings.position_embedding.weight", {17, tiny_width}},
                      {"visual_projection.weight", {8, tiny_width}},
                      {"text_model.embeddings.token_embedding.weight", {std::ssize(vocabulary), tiny_width}},
                      {"text_model.embeddings.position_embedding.weight", {12, tiny_width}},
                      {"text_projection.weight", {8, tiny_width}}};
  for (const char* norm : {"vision_model.pre_layrnorm", "vision_model.post_layernorm", "text_model.final_layer_norm"})
    add_norm(shapes, norm);
  add_clip_blocks(shapes, "vision_model");
  add_clip_blocks(shapes, "text_model");
  write_seeded_weights(folder / "model.safetensors", shapes);
  return folder;
}

}  // namespace pathvg
