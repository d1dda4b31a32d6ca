// What nobody labelled is no background.
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "grounding/models/detection_loss.h"
#include "support/files.h"

namespace pathvg::grounding {
namespace {

TEST(DetectionLoss, TakesNoGradientFromPlacesThatNobodyLabelled) {
  const Tensor logits = at::zeros({1, 64}).requires_grad_();
  const Grounding grounding{at::tensor({0.0F, 0.0F, 0.25F, 0.25F}).expand({1, 64, 4}), logits, at::zeros({1, 64})};
  pipeline::Targets targets{at::tensor({0.0F, 0.0F, 0.25F, 0.25F}).view({1, 1, 4}), at::zeros({1, 1}) == 0};
  targets.is_known = at::zeros({1, 1, 8, 8}, at::kBool);
  targets.is_known.slice(2, 0, 4).fill_(true);
  detection_loss(grounding, targets).score.backward();
  const Tensor pull = logits.grad().view({8, 8}).abs();
  EXPECT_GT(pull[3].min().item<float>(), 0);
  EXPECT_EQ(pull.slice(0, 4).max().item<float>(), 0);
}

}  // namespace
}  // namespace pathvg::grounding
