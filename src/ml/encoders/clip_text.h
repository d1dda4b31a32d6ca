#pragma once

#include "base/net/hub.h"
#include "base/text/clip_tokenizer.h"
#include "ml/encoders/pre_norm_block.h"

namespace pathvg::encoders {

struct ClipTextOptions {
  BlockOptions block;
  int depth = 12;
  int64_t vocabulary = 49408;
  int64_t positions = 77;
  int64_t projection = 512;
};

/// CLIP's text tower, which puts a text into the space that it shares with images.
class ClipTextImpl : public torch::nn::Module {
 public:
  explicit ClipTextImpl(const ClipTextOptions& options);

  [[nodiscard]] const ClipTextOptions& options() const { return options_; }
  /// ids: [B, L], without padding, so that each row's last is the end marker. Returns [B, projection].
  Tensor forward(const Tensor& ids);

 private:
  ClipTextOptions options_;
  Tensor words_;
  Tensor positions_;
  std::vector<PreNormBlock> blocks_;
  torch::nn::LayerNorm norm_;
  nn::Linear projection_;
};
TORCH_MODULE(ClipText);

/// The text half of a pretrained model in transformers' CLIP layout, such as PLIP. It computes on the CPU.
class PretrainedClipText {
 public:
  /// `source` is a folder or a hub id. Refuses a model that has no text tower.
  explicit PretrainedClipText(const std::string& source) : PretrainedClipText(net::Repository(source), source) {}

  [[nodiscard]] const text::ClipTokenizer& tokenizer() const { return tokenizer_; }
  /// Returns [projection]. A text that is longer than the tower's positions is cut short, with a warning.
  Tensor embed(const std::string& text);

 private:
  PretrainedClipText(const net::Repository& repository, const std::string& source);

  ClipText tower_;
  text::ClipTokenizer tokenizer_;
};

/// Puts the files of a model's CLIP tokenizer in the cache, and returns them. A model without texts has none.
std::vector<fs::path> clip_tokenizer_files(const net::Repository& repository);

}  // namespace pathvg::encoders
