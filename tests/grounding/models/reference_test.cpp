// The full-size model against outputs of the released PathVG code, which reference/README.md describes.
#include <fstream>

#include "base/core/strings.h"
#include "grounding/compat/released_names.h"
#include "grounding/models/box_losses.h"
#include "grounding/models/tiny_model.h"
#include "grounding/models/transcp.h"
#include "ml/encoders/bert.h"

namespace pathvg {
namespace {

/// Float64 values in [-1, 1) that depend only on the name.
Tensor generated(const std::string& name, at::IntArrayRef shape) {
  uint64_t state = 0xCBF29CE484222325;
  for (const unsigned char byte : name) state = (state ^ byte) * 0x100000001B3;
  Tensor values = at::empty(shape, at::kDouble);
  for (double *value = values.data_ptr<double>(), *end = value + values.numel(); value != end; ++value) {
    uint64_t z = state += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    *value = static_cast<double>((z ^ (z >> 31)) >> 40) / (1 << 23) - 1;
  }
  return values;
}

TensorMap generated_weights() {
  TensorMap weights;
  std::ifstream table(source_path("tests/grounding/models/reference/tensors.tsv"));
  std::string line;
  std::getline(table, line);
  while (std::getline(table, line)) {
    const auto fields = split(line, '\t');
    std::vector<int64_t> shape;
    for (const std::string& side : split(fields[1], 'x')) shape.push_back(std::stol(side));
    weights[fields[0]] = (generated(fields[0], shape) * std::stod(fields[3]) + std::stod(fields[2])).to(at::kFloat);
  }
  return weights;
}

Tensor tensor_of(const Json& numbers) {
  if (!numbers[0].is_array()) return at::tensor(numbers.get<std::vector<double>>());
  std::vector<Tensor> rows;
  for (const Json& row : numbers) rows.push_back(tensor_of(row));
  return at::stack(rows);
}

class Reference : public OnDevice {
 protected:
  void load() {
    model = std::make_shared<grounding::TransCP>(grounding::ModelSpec{
        {.dropout = 0}, {}, {}, std::make_shared<text::WordPiece>(text::WordPiece::from_texts({"unused"}))});
    nn::copy_weights(compat::from_released_names(generated_weights()), nn::weights_of(*model));
    model->to(runtime.device);
    const Tensor coarse = generated("image.coarse", {2, 3, 10, 10}).repeat_interleave(64, 2).repeat_interleave(64, 3);
    batch.images = (1.5 * coarse + 0.5 * generated("image.fine", {2, 3, 640, 640}))
                       .to(runtime.floats())
                       .contiguous(at::MemoryFormat::ChannelsLast);
    batch.text = {tensor_of(expected["token_ids"]).to(runtime.device, at::kLong).view({2, 4, 40}), 40};
    batch.targets.boxes =
        grounding::to_corners(tensor_of(expected["train"]["target_cxcywh"])).unsqueeze(1).to(runtime.floats());
    batch.targets.valid = at::ones({2, 1}, runtime.floats().dtype(at::kBool));
  }

  void expect_stage(const std::string& name, const Tensor& actual, double tolerance = 1e-4) const {
    const Json& stage = expected["eval"][name];
    ASSERT_EQ(actual.sizes().vec(), stage["shape"].get<std::vector<int64_t>>()) << name;
    EXPECT_LE(relative_error(actual.flatten().slice(0, 0, std::nullopt, stage["stride"].get<int64_t>()),
                             tensor_of(stage["values"])),
              tolerance)
        << name;
  }

  [[nodiscard]] double gradient_norm(const std::vector<std::string>& prefixes) const {
    double squares = 0;
    for (const std::string& prefix : prefixes) {
      for (const auto& [name, tensor] : tensors::take_prefixed(nn::weights_of(*model), prefix)) {
        if (tensor.grad().defined()) squares += tensor.grad().to(at::kDouble).square().sum().item<double>();
      }
    }
    return std::sqrt(squares);
  }

  const Json expected = read_json(source_path("tests/grounding/models/reference/transcp_stages.json"));
  std::shared_ptr<grounding::TransCP> model;
  pipeline::Batch batch;
};

TEST_P(Reference, AgreesAtEveryStage) {
  load();
  const at::NoGradGuard no_gradients;
  model->eval();
  const grounding::ImageFeatures image = model->encode_image(batch.images);
  const grounding::TextFeatures text = model->encode_text(batch.text);
  const grounding::TransCP::Stages stages = model->stages(image, text);
  expect_stage(
      "backbone",
      model->named_children()["visual"]->as<grounding::VisualEncoder>()->forward(batch.images).maps.levels.back());
  expect_stage("position", image.tokens.position.expand({2, -1, -1}));
  expect_stage("visual", image.tokens.values);
  expect_stage("bert",
               model->named_children()["bert"]->as<encoders::Bert>()->forward(batch.text.ids.flatten(1)).values);
  expect_stage("phrase", text.phrase);
  expect_stage("disentangled", stages.disentangled);
  expect_stage("prototype_index", stages.prototype_index, 0);
  expect_stage("inherited", stages.inherited);
  expect_stage("fused", stages.fused);
  expect_stage("reg", stages.summary.values);
  expect_stage("box", grounding::to_centre_form(model->ground(image, text).boxes.squeeze(1)));
}

TEST_P(Reference, AgreesInLossesGradientsAndBank) {
  load();
  const Json& train = expected["train"];
  const auto expect_close = [](double actual, const Json& values, const std::string& key) {
    EXPECT_NEAR(actual / values[key].get<double>(), 1, 1e-3) << key;
  };
  const grounding::Losses losses = model->loss(model->forward(batch), batch.targets);
  (5 * losses.l1 + 2 * losses.giou).backward();
  expect_close(losses.l1.item<double>(), train, "l1");
  expect_close(losses.giou.item<double>(), train, "giou");

  const std::map<std::string, std::vector<std::string>> prefixes{
      {"backbone", {"visual.backbone."}},
      {"trans_encoder", {"visual.encoder."}},
      {"input_proj", {"visual.projection."}},
      {"bert", {"bert."}},
      {"bert_proj", {"word_projection."}},
      {"textmodel", {"phrase.gru.", "phrase.scorer."}},
      {"lstm_proj", {"phrase.projection."}},
      {"bbox_embed", {"regressor.hidden", "regressor.output."}},
      {"bbox_regression",
       {"disentangler.", "inheritor.", "regressor.token", "regressor.positions", "regressor.encoder.",
        "regressor.norm."}}};
  for (const auto& item : train["gradient_norm"].items())
    expect_close(gradient_norm(prefixes.at(item.key())), train["gradient_norm"], item.key());

  const TensorMap bank = tensors::take_prefixed(nn::weights_of(*model), "inheritor.bank.");
  expect_close(bank.at("embed").to(at::kDouble).norm().item<double>(), train["bank_after"], "embed_norm");
  expect_close(bank.at("embed_avg").to(at::kDouble).norm().item<double>(), train["bank_after"], "embed_avg_norm");
  expect_close(bank.at("cluster_size").sum().item<double>(), train["bank_after"], "cluster_size_sum");
}

INSTANTIATE_TEST_SUITE_P(, Reference, testing::Values("cpu", "cuda"), name_by_value);

}  // namespace
}  // namespace pathvg
