#include "ml/encoders/clip_text.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "ml/encoders/renaming.h"
#include "ml/encoders/vit_layouts.h"
#include "ml/encoders/weight_files.h"
#include "ml/nn/initialization.h"
#include "ml/nn/weights.h"

namespace pathvg::encoders {
namespace {

ClipText convert_text_tower(const Json& config, const TensorMap& foreign) {
  static const std::regex unused(R"(^(vision_model|visual_projection)\.|^logit_scale$|\.position_ids$)");
  static const Renames rules{{R"(^text_model\.)", ""},
                             {R"(^embeddings\.token_embedding\.weight$)", "words"},
                             {R"(^embeddings\.position_embedding\.weight$)", "positions"},
                             {R"(^final_layer_norm\.)", "norm."},
                             {R"(^text_projection\.)", "projection."}};
  const TensorMap weights = with_our_block_names(renamed(foreign, unused, rules));
  const nn::SkipInitialization replaced;
  ClipText tower(ClipTextOptions{.block = read_block_options(weights, clip_tower_config(config, "text"),
                                                             {.heads = 8, .mlp = MlpKind::quick_gelu, .epsilon = 1e-5}),
                                 .depth = count_blocks(weights),
                                 .vocabulary = tensor_with_axes(weights, "words", 2).size(0),
                                 .positions = tensor_with_axes(weights, "positions", 2).size(0),
                                 .projection = tensor_with_axes(weights, "projection.weight", 2).size(0)});
  nn::copy_weights(weights, nn::weights_of(*tower));
  tower->eval();
  return tower;
}

ClipText load_text_tower(const net::Repository& repository, const std::string& source) {
  const Json config = read_json(repository.file("config.json"));
  if (!is_clip_config(config))
    refuse(
        "{}: reads no texts; name a model in transformers' CLIP layout, such as vinid/plip, or train on this one with "
        "--backbone",
        source);
  const TensorMap foreign = read_weight_files(repository.weights());
  return within(source, [&] { return convert_text_tower(config, foreign); });
}

text::ClipTokenizer load_clip_tokenizer(const net::Repository& repository) {
  const std::vector<fs::path> files = clip_tokenizer_files(repository);
  return files.size() == 2 ? text::ClipTokenizer::from_files(files[0], files[1])
                           : text::ClipTokenizer::from_tokenizer_json(files.at(0));
}

}  // namespace

ClipTextImpl::ClipTextImpl(const ClipTextOptions& options)
    : options_(options),
      words_(register_parameter("words", nn::normal_weights({options.vocabulary, options.block.width}, 0.02))),
      positions_(register_parameter("positions", nn::normal_weights({options.positions, options.block.width}, 0.02))),
      blocks_(register_blocks(*this, options.depth, options.block, /*causal=*/true)),
      norm_(register_module("norm", block_norm(options.block))),
      projection_(register_module("projection", nn::Linear(options.block.width, options.projection, nn::Bias::none))) {}

Tensor ClipTextImpl::forward(const Tensor& ids) {
  Tensor tokens = at::embedding(words_, ids) + positions_.narrow(0, 0, ids.size(1));
  for (PreNormBlock& block : blocks_) tokens = block(tokens);
  return projection_(norm_(tokens.select(1, -1)));
}

PretrainedClipText::PretrainedClipText(const net::Repository& repository, const std::string& source)
    : tower_(load_text_tower(repository, source)), tokenizer_(load_clip_tokenizer(repository)) {}

Tensor PretrainedClipText::embed(const std::string& text) {
  std::vector<int64_t> ids = tokenizer_.encode(text);
  const ClipTextOptions& options = tower_->options();
  if (std::ssize(ids) > options.positions) {
    log_warning("only the first {} tokens of \"{:.40}...\" are read", options.positions - 2, text);
    ids.erase(ids.begin() + options.positions - 1, ids.end() - 1);
  }
  if (std::ranges::min(ids) < 0 || std::ranges::max(ids) >= options.vocabulary)
    refuse("the tokenizer has ids that the text tower's {} tokens do not include", options.vocabulary);
  const at::NoGradGuard no_gradients;
  return tower_(at::tensor(ids).unsqueeze(0))[0];
}

std::vector<fs::path> clip_tokenizer_files(const net::Repository& repository) {
  if (!is_clip_config(read_json(repository.file("config.json")))) return {};
  // transformers 5 saves only tokenizer.json.
  const fs::path first = repository.first_of({"vocab.json", "tokenizer.json"});
  if (first.filename() == "tokenizer.json") return {first};
  return {first, repository.file("merges.txt")};
}

}  // namespace pathvg::encoders
