// Shows the oracles what no command does.
//   oracle_probe tokens TEXT_ENCODER TEXTS.json          prints each text's ids
//   oracle_probe encode VISUAL TEXT_ENCODER IN OUT       safetensors: images and ids in, features out
//   oracle_probe vit ENCODER IN OUT                      safetensors: images in, tokens and embeddings out
//   oracle_probe clip ENCODER TEXTS.json [OUT]           prints each text's ids, and writes the texts' embeddings
//   oracle_probe features FILE.h5 OUT                    writes the features and the corners as safetensors
//   oracle_probe decode FILE...                          writes FILE.image.png and FILE.slide.png, or the refusal
//   oracle_probe tiny_encoder FOLDER                     writes a tiny DINOv2 with seeded weights
//   oracle_probe time RUN IMAGE TEXT CALLS               prints the median seconds of the model alone, on one thread
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/core/failure.h"
#include "base/core/progress.h"
#include "data/slide/slide.h"
#include "grounding/compat/released_file.h"
#include "grounding/infer/inference.h"
#include "grounding/models/pretrained.h"
#include "ml/device/runtime_scope.h"
#include "ml/encoders/bert.h"
#include "ml/encoders/clip_text.h"
#include "ml/encoders/pretrained_vit.h"
#include "ml/tensors/safetensors.h"
#include "ml/tiles/feature_file.h"
#include "pathvg/core/error.h"
#include "support/tiny_encoders.h"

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
  tensors::write_safetensors(
      words.at(4), {{{"backbone", image.maps.levels.back()}, {"visual", image.tokens.values}, {"bert", text}}, {}});
}

void write_vit_outputs(const std::vector<std::string>& words) {
  const at::NoGradGuard no_gradients;
  const auto pretrained = encoders::PretrainedVit::open(words.at(1));
  encoders::Vit vit = pretrained.load();
  TensorMap outputs;
  for (const auto& [name, images] : tensors::read_safetensors(words.at(2)).tensors) {
    outputs[name + ".tokens"] = vit(images);
    outputs[name + ".class"] = vit->embed(images, encoders::Pooling::class_token);
    outputs[name + ".class+mean"] = vit->embed(images, encoders::Pooling::class_and_mean);
  }
  tensors::write_safetensors(words.at(3), {outputs, {}});
}

void write_clip_texts(const std::vector<std::string>& words) {
  encoders::PretrainedClipText tower(words.at(1));
  std::vector<Tensor> embeddings;
  for (const std::string& text : read_json(words.at(2)).get<std::vector<std::string>>()) {
    fmt::print("{}", json_line(tower.tokenizer().encode(text)));
    if (words.size() > 3) embeddings.push_back(tower.embed(text));
  }
  if (words.size() > 3) tensors::write_safetensors(words[3], {{{"texts", at::stack(embeddings)}}, {}});
}

void copy_feature_file(const std::vector<std::string>& words) {
  const tiles::SlideFeatures slide = tiles::read_feature_file(words.at(1));
  tensors::write_safetensors(words.at(2), {{{"features", slide.features}, {"corners", slide.corners}}, {}});
}

/// The batch is made before the clock starts, so scaling the image and tokenizing the text are left out.
void print_model_time(const std::vector<std::string>& words) {
  const device::Runtime runtime{.threads = 1};
  const device::RuntimeScope scope(runtime);
  const auto model = compat::open_checkpoint(words.at(1)).load_for_inference({}, runtime.dtype);
  const infer::Inference inference(*model, runtime);
  std::vector texts = model->spec().glossary.explain(words.at(3));
  texts.insert(texts.begin(), words.at(3));
  const pipeline::Sample sample =
      pipeline::plain_sample({image::read_image(words.at(2)), texts, {}}, model->spec().input.imsize);
  const pipeline::Batch batch = inference.collate({&sample, 1});
  std::vector<double> times(std::stoul(words.at(4)));
  for (double& time : times) {
    const Stopwatch watch;
    std::ignore = inference.run(batch, 1);
    time = watch.seconds();
  }
  std::ranges::sort(times);
  fmt::print("{}\n", times[times.size() / 2]);
}

}  // namespace
}  // namespace pathvg

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "tokens") pathvg::print_tokens(words);
  if (words.at(0) == "encode") pathvg::write_features(words);
  if (words.at(0) == "vit") pathvg::write_vit_outputs(words);
  if (words.at(0) == "clip") pathvg::write_clip_texts(words);
  if (words.at(0) == "features") pathvg::copy_feature_file(words);
  if (words.at(0) == "decode") pathvg::write_decoded(words);
  if (words.at(0) == "tiny_encoder") pathvg::write_tiny_dinov2(words.at(1));
  if (words.at(0) == "time") pathvg::print_model_time(words);
} catch (const std::exception& error) {
  return pathvg::Failure::of(error).report();
}
