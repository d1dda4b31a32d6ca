#include "ml/encoders/vit_backbone.h"

#include "grounding/models/tiny_model.h"
#include "ml/device/autocast.h"

namespace pathvg {
namespace {

class VitBackboneOnDevice : public OnDevice {};

TEST_P(VitBackboneOnDevice, AgreesWithFloat64WithAndWithoutItsCache) {
  device::seed_device(at::kCPU, 0);
  const encoders::VitOptions vit{
      .block = {.width = 32, .heads = 2, .feedforward = 64, .mlp = encoders::MlpKind::swiglu, .layer_scale = true},
      .depth = 2,
      .patch = 8,
      .grid = 4,
      .registers = 2,
      .antialias = true};
  const auto backbone = encoders::vit_backbone_kind(vit, 2).make({.width = 16});
  const Tensor images = at::randn({2, 3, 48, 64});
  const at::NoGradGuard no_gradients;
  const auto fine_map = [&](const at::TensorOptions& floats) {
    backbone->to(floats.device(), floats.dtype().toScalarType());
    backbone->eval();
    return backbone->forward(images.to(floats)).levels.at(0);
  };
  const Tensor exact = fine_map(at::TensorOptions(at::kDouble));
  EXPECT_EQ(exact.sizes(), at::IntArrayRef({2, 16, 12, 16}));
  EXPECT_LT(relative_error(fine_map(runtime.floats()), exact), 1e-4);
  backbone->cache_features(1e6);
  EXPECT_LT(relative_error(fine_map(runtime.floats()), exact), 2e-3);
  const device::Autocast cast(runtime.device, true);
  EXPECT_LT(relative_error(fine_map(runtime.floats()), exact), 5e-2);
}

INSTANTIATE_TEST_SUITE_P(, VitBackboneOnDevice, testing::Values("cpu", "cuda"), name_by_value);

}  // namespace
}  // namespace pathvg
