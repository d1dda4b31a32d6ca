#include "apps/bench/operators.h"

#include "grounding/models/tiny_model.h"
#include "ml/device/autocast.h"
#include "ml/nn/conv_norm.h"

namespace pathvg {
namespace {

double flops_of(const std::function<void()>& work) {
  double flops = 0;
  for (const bench::OperatorCost& cost : bench::profile_operators(work)) flops += cost.flops;
  return flops;
}

TEST(Operators, AreCountedOnceOnEveryPath) {
  for (const bool bfloat16 : {false, true}) {
    const device::Autocast cast(at::kCPU, bfloat16);
    nn::ConvNorm convolution(nn::ConvShape{4, 8, 3}, nn::Norm::frozen_batch);
    nn::Linear linear(4, 8);
    const Tensor rows = at::ones({1, 10, 10, 4});
    const Tensor map = rows.permute({0, 3, 1, 2});
    constexpr double product = 2 * 100 * 4 * 8;
    // The inputs need no gradient, so the backward pass costs as much as the forward one.
    EXPECT_EQ(flops_of([&] { convolution->forward_relu(map).sum().backward(); }), 2 * 9 * product);
    EXPECT_EQ(flops_of([&] { linear(rows).sum().backward(); }), 2 * product);
    const at::NoGradGuard no_gradients;
    convolution->eval();
    linear->eval();
    EXPECT_EQ(flops_of([&] { convolution->forward_relu(map, convolution(map)); }), 2 * 9 * product);
    EXPECT_EQ(flops_of([&] { linear(rows); }), product);
  }
}

}  // namespace
}  // namespace pathvg
