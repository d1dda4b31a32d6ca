#pragma once

#include <ATen/Context.h>
#include <opencv2/core.hpp>

#include "base/text/wordpiece.h"
#include "grounding/models/model.h"
#include "ml/device/runtime.h"
#include "ml/device/runtime_scope.h"
#include "ml/nn/weights.h"
#include "support/files.h"

namespace pathvg {

inline std::string name_by_value(const testing::TestParamInfo<const char*>& info) { return info.param; }

/// A test whose parameter names a device. It skips where there is none of that kind.
class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (GetParam() != std::string("cpu") && !at::hasCUDA()) GTEST_SKIP() << "no GPU";
    runtime = device::choose_runtime({.device = GetParam(), .precision = device::Precision::fp32});
    scope_.emplace(runtime);
  }

  device::Runtime runtime;

 private:
  std::optional<device::RuntimeScope> scope_;
};

inline double relative_error(const Tensor& actual, const Tensor& expected) {
  const Tensor wanted = expected.to(at::kCPU, at::kDouble);
  return ((actual.to(at::kCPU, at::kDouble) - wanted).norm() / wanted.norm()).item<double>();
}

inline std::shared_ptr<grounding::Model> tiny_model(const std::string& name) {
  device::seed_device(at::kCPU, 1);
  const grounding::ModelOptions options{.model = name,
                                        .backbone = "resnet10",
                                        .backbone_width = 8,
                                        .hidden_dim = 16,
                                        .nheads = 2,
                                        .dim_feedforward = 16,
                                        .enc_layers = 1,
                                        .fusion_layers = 1,
                                        .dropout = 0,
                                        .gru_dim = 4,
                                        .prototypes = 8,
                                        .prototype_dim = 8,
                                        .head_dim = 16};
  const encoders::TextEncoderOptions bert{
      .vocabulary = 200, .positions = 16, .layers = 1, .width = 16, .heads = 2, .feedforward = 16};
  return grounding::make_model(
      {.options = options,
       .input = {64, 8, 1},
       .text_encoder = bert,
       .tokenizer = std::make_shared<text::WordPiece>(text::WordPiece::from_texts({"a gland or a vessel"})),
       .pretrained_backbone = false});
}

/// One row for each text, all with the same noise image and target.
inline pipeline::Batch tiny_batch(const grounding::Model& model, const std::vector<std::string>& texts,
                                  const device::Runtime& runtime = {}) {
  image::Image noise(64, 64);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 255);
  std::vector<pipeline::Sample> samples;
  for (const std::string& text : texts)
    samples.push_back(pipeline::plain_sample({noise, {text}, {{8, 8, 32, 40}}}, 64));
  return model.spec().collator(runtime.floats())(samples);
}

}  // namespace pathvg
