// Shows the oracles what no command does.
//   oracle_probe tokens TEXT_ENCODER TEXTS.json          prints each text's ids
//   oracle_probe encode VISUAL TEXT_ENCODER IN OUT       safetensors: images and ids in, features out
//   oracle_probe decode FILE...                          writes FILE.image.png and FILE.slide.png, or the refusal
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "pathvg/core/error.h"
#include "pathvg/core/failure.h"
#include "pathvg/encoders/bert.h"
#include "pathvg/grounding/pretrained.h"
#include "pathvg/slide/slide.h"
#include "pathvg/tensors/safetensors.h"

namespace pathvg {
namespace {

void print_tokens(const std::vector<std::string>& words) {
  const auto tokenizer = grounding::pretrained_tokenizer(words.at(1));
  for (const Json& text : read_json(words.at(2)))
    fmt::print("{}", json_line(tokenizer->encode(text.get<std::string>())));
}

void write_decoded(const std::vector<std::string>& words) {
  const auto as_slide = [](const fs::path& file) {
    const slide::Slide slide(file);
    return slide.read(slide.bounds(), slide.size());
  };
  for (const std::string& file : std::span(words).subspan(1)) {
    for (const std::string reader : {"image", "slide"}) {
      const std::string output = fmt::format("{}.{}", file, reader);
      try {
        image::write_image(output + ".png", reader == "image" ? image::read_image(file) : as_slide(file));
      } catch (const InputError& error) {
        write_file(output + ".txt", error.what());
      }
    }
  }
}

void write_features(const std::vector<std::string>& words) {
  const at::NoGradGuard no_gradients;
  const auto model = grounding::make_pretrained_model({{}, {}, {words.at(1), words.at(2)}, {}});
  model->eval();
  const TensorMap input = tensors::read_safetensors(words.at(3)).tensors;
  const grounding::ImageFeatures image =
      model->named_children()["visual"]->as<grounding::VisualEncoder>()->forward(input.at("images"));
  const Tensor text = model->named_children()["bert"]->as<encoders::Bert>()->forward(input.at("ids")).values;
  tensors::write_safetensors(words.at(4),
                             {{{"backbone", image.maps.coarse}, {"visual", image.tokens.values}, {"bert", text}}, {}});
}

}  // namespace
}  // namespace pathvg

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "tokens") pathvg::print_tokens(words);
  if (words.at(0) == "encode") pathvg::write_features(words);
  if (words.at(0) == "decode") pathvg::write_decoded(words);
} catch (const std::exception& error) {
  return pathvg::Failure::of(error).report();
}
