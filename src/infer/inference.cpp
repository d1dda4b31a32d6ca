#include "pathvg/infer/inference.h"

namespace pathvg {
namespace {

/// shares: [K], float32 on the CPU.
HeatMap heat_map(const Tensor& shares, const Placement& placement) {
  const int side = static_cast<int>(std::lround(std::sqrt(shares.numel())));
  const float* first = shares.data_ptr<float>();
  return {{side, side}, placement.canvas_in_image(), {first, first + shares.numel()}};
}

}  // namespace

Inference::Inference(Model& model, const Runtime& runtime)
    : model_(&model), runtime_(runtime), collator_(model.spec().tokenizer, model.spec().input, runtime.floats()) {
  model.eval();
}

std::vector<Prediction> Inference::run(const Batch& batch, int count) const {
  const at::NoGradGuard no_gradients;
  const int64_t rows = batch.text.ids.size(0);
  Grounding grounding;
  {
    const Autocast cast(runtime_.device, runtime_.bfloat16);
    grounding = model_->forward(batch);
  }
  const auto ranked = model_->rank(grounding, count);
  const Tensor shares =
      grounding.logits.defined() ? grounding.log_shares().slice(1, 1).exp().to(at::kCPU, at::kFloat) : Tensor();

  std::vector<Prediction> predictions(rows);
  for (int64_t row = 0; row < rows; ++row) {
    const Placement& placement = batch.placements[row];
    for (const auto& [box, score] : ranked[row]) predictions[row].boxes.push_back({placement.to_image(box), score});
    if (shares.defined()) predictions[row].heat = heat_map(shares[row], placement);
  }
  return predictions;
}

}  // namespace pathvg
