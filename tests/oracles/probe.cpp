// Shows the oracles what no command does.
//   oracle_probe tokens TEXT_ENCODER TEXTS.json          prints each text's ids
//   oracle_probe encode VISUAL TEXT_ENCODER IN OUT       safetensors: images and ids in, features out
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "pathvg/core/failure.h"
#include "pathvg/tensors/safetensors.h"
#include "pathvg/grounding/pretrained.h"

namespace pathvg {
namespace {

void print_tokens(const std::vector<std::string>& words) {
  const WordPiece tokenizer = pretrained_tokenizer(words.at(1));
  for (const Json& text : read_json(words.at(2)))
    fmt::print("{}", json_line(tokenizer.encode(text.get<std::string>())));
}

void write_features(const std::vector<std::string>& words) {
  const at::NoGradGuard no_gradients;
  const auto model = make_pretrained_model({{}, {}, {words.at(1), words.at(2)}, {}});
  model->eval();
  const TensorMap input = read_safetensors(words.at(3)).tensors;
  const ImageFeatures image = model->named_children()["visual"]->as<VisualEncoder>()->forward(input.at("images"));
  const Tensor text = model->named_children()["bert"]->as<Bert>()->forward(input.at("ids")).values;
  write_safetensors(words.at(4),
                    {{{"backbone", image.maps.stride32}, {"visual", image.tokens.values}, {"bert", text}}, {}});
}

}  // namespace
}  // namespace pathvg

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  (words.at(0) == "tokens" ? pathvg::print_tokens : pathvg::write_features)(words);
} catch (const std::exception& error) {
  return pathvg::Failure::of(error).report();
}
