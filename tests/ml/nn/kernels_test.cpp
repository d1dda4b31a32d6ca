// The fused and packed paths against float64, which takes the plain operators.
#include "grounding/models/tiny_model.h"
#include "ml/device/autocast.h"
#include "ml/nn/dropout.h"
#include "ml/nn/transformer.h"

namespace pathvg {
namespace {

/// Two stages of a ResNet with frozen norms hold each kind of convolution, trained and not.
encoders::ResNet small_resnet(const device::Runtime& runtime) {
  device::seed_device(at::kCPU, 1);
  encoders::ResNet network(encoders::ResNetOptions{.depth = 10, .width = 8});
  for (const Tensor& buffer : network->buffers()) buffer.uniform_(0.5, 1);
  network->to(runtime.device, runtime.dtype);
  return network;
}

Tensor features_of(encoders::ResNet& network, const device::Runtime& runtime, int64_t side = 64) {
  device::seed_device(at::kCPU, 2);
  const Tensor images = at::randn({2, side, side, 3}).permute({0, 3, 1, 2}).to(runtime.floats());
  const device::Autocast cast(runtime.device, runtime.bfloat16);
  return device::full_precision(network(images).levels.back());
}

Tensor all_gradients(const torch::nn::Module& module) {
  std::vector<Tensor> gradients;
  for (const Tensor& parameter : module.parameters()) {
    if (parameter.requires_grad()) gradients.push_back(parameter.grad().flatten());
  }
  return at::cat(gradients);
}

class Kernels : public OnDevice {};

TEST_P(Kernels, ConvolutionsAgreeInValuesAndGradients) {
  const device::Runtime exact{.dtype = at::kDouble};
  encoders::ResNet plain = small_resnet(exact);
  const Tensor expected = features_of(plain, exact);
  expected.square().sum().backward();
  for (const bool bfloat16 : {false, true}) {
    runtime.bfloat16 = bfloat16;
    const double tolerance = bfloat16 ? 0.05 : 1e-5;
    encoders::ResNet fused = small_resnet(runtime);
    features_of(fused, runtime).square().sum().backward();
    EXPECT_LT(relative_error(all_gradients(*fused), all_gradients(*plain)), tolerance);
    const at::NoGradGuard no_gradients;
    fused->eval();
    EXPECT_LT(relative_error(features_of(fused, runtime), expected), tolerance);
    EXPECT_LT(relative_error(features_of(fused, runtime, 96), features_of(plain, exact, 96)), tolerance);
  }
}

TEST_P(Kernels, StridedShortcutsAgreeInGradientsAtEveryWidth) {
  const auto gradients_in = [](const device::Runtime& where, int64_t width, nn::Norm norm) {
    device::seed_device(at::kCPU, 1);
    nn::ConvNorm shortcut(nn::ConvShape{width, 32, 1, 2}, norm);
    shortcut->to(where.device, where.dtype);
    const Tensor x = at::randn({4, 32, 32, width}).permute({0, 3, 1, 2}).to(where.floats()).requires_grad_();
    const Tensor y = shortcut(x);
    y.backward(at::randn({4, 32, 16, 16}).to(y.options()));
    return at::cat({all_gradients(*shortcut), x.grad().flatten()});
  };
  for (int64_t width = 1; width <= 17; ++width) {
    for (const nn::Norm norm : {nn::Norm::frozen_batch, nn::Norm::group}) {
      const Tensor expected = gradients_in({.dtype = at::kDouble}, width, norm);
      EXPECT_LT(relative_error(gradients_in(runtime, width, norm), expected), 1e-5) << width << " channels";
    }
  }
}

TEST_P(Kernels, PackedWeightsFollowAnUpdate) {
  const at::NoGradGuard no_gradients;
  nn::Linear layer(8, 6, nn::Bias::none);
  layer->to(runtime.device);
  const Tensor x = at::randn({3, 8}, runtime.floats());
  for (int round = 0; round < 2; ++round) {
    layer->eval();
    const Tensor product = x.mm(layer->weight().t());
    EXPECT_LT(relative_error(layer(x, device::Activation::gelu), at::gelu(product)), 1e-5);
    EXPECT_LT(relative_error(layer->part(x, 2, 3), product.narrow(1, 2, 3)), 1e-5);
    layer->weight().mul_(2);
  }
}

TEST_P(Kernels, LinearLayersAgreeInGradients) {
  const auto gradients_in = [](const device::Runtime& where) {
    device::seed_device(at::kCPU, 1);
    nn::Linear layer(48, 80);
    layer->to(where.device, where.dtype);
    const Tensor x = at::randn({3, 50, 48}).to(where.floats()).requires_grad_();
    Tensor y;
    {
      const device::Autocast cast(where.device, where.bfloat16);
      y = layer(x, device::Activation::relu);
    }
    y.square().sum().backward();
    return at::cat({x.grad().flatten(), all_gradients(*layer)});
  };
  EXPECT_LT(relative_error(gradients_in(runtime), gradients_in({.dtype = at::kDouble})), 1e-5);
  EXPECT_LT(relative_error(gradients_in({.device = runtime.device, .bfloat16 = true}), gradients_in(runtime)), 2e-2);
}

INSTANTIATE_TEST_SUITE_P(, Kernels, testing::Values("cpu", "cuda"), name_by_value);

TEST(Dropout, DropsItsShareAfreshEachTimeAndTheSameInBothPasses) {
  for (const at::ScalarType type : {at::kFloat, at::kBFloat16}) {
    device::seed_device(at::kCPU, 1);
    const Tensor ones = at::ones({1000, 200}, type).requires_grad_();
    const Tensor first = nn::drop_out(ones, 0.2);
    first.sum().backward();
    EXPECT_TRUE(ones.grad().equal(first));
    EXPECT_EQ(first.max().item<double>(), 1.25);
    const auto share = [](const Tensor& chosen) { return chosen.to(at::kDouble).mean().item<double>(); };
    const Tensor dropped = first == 0;
    EXPECT_NEAR(share(dropped), 0.2, 0.004);
    EXPECT_NEAR(share(dropped & (nn::drop_out(ones, 0.2) == 0)), 0.04, 0.002);
    EXPECT_NEAR(share(dropped & dropped.roll(1)), 0.04, 0.002);
  }
}

TEST(Attention, ReportsTheSharesThatItsFirstTokenMixesBy) {
  device::seed_device(at::kCPU, 1);
  const at::NoGradGuard no_gradients;
  nn::Attention attention(8, 1, 0);
  const nn::Tokens tokens{at::randn({2, 5, 8}), at::arange(5) < at::tensor({5, 3}).unsqueeze(1), at::randn({1, 5, 8})};
  const nn::TokenSummary reading = attention->first(tokens);
  const auto weights = attention->named_parameters();
  const Tensor mixed = reading.attention.exp().unsqueeze(1).bmm(tokens.values).squeeze(1);
  const Tensor expected = at::linear(at::linear(mixed, weights["input.weight"].slice(0, 16)), weights["output.weight"]);
  EXPECT_LT(relative_error(reading.values, expected), 1e-5);
}

TEST(Encoder, GivesTheSameForItsFirstTokenAloneAndOnItsPathForDropout) {
  device::seed_device(at::kCPU, 1);
  const nn::Tokens tokens{at::randn({2, 5, 8}), at::arange(5) < at::tensor({5, 3}).unsqueeze(1), at::randn({1, 5, 8})};
  for (const auto style : {nn::EncoderOptions::Style::detr, nn::EncoderOptions::Style::vit}) {
    nn::Encoder encoder(
        nn::EncoderOptions{.layers = 2, .width = 8, .heads = 2, .feedforward = 8, .dropout = 1e-12, .style = style});
    const Tensor in_training = encoder(tokens);
    encoder->eval();
    EXPECT_LT(relative_error(in_training, encoder(tokens)), 1e-5);
    EXPECT_LT(relative_error(encoder->first(tokens).values, encoder(tokens).select(1, 0)), 1e-5);
  }
}

TEST(ResNets, GiveTheMapsThatTheirLevelsDescribeDownToStrideTwo) {
  for (const int count : {1, 3, 5}) {
    encoders::ResNet network(encoders::ResNetOptions{10, 8, nn::Norm::group, count});
    const std::vector<Tensor> maps = network(at::zeros({1, 3, 64, 64})).levels;
    ASSERT_EQ(maps.size(), count);
    for (size_t index = 0; const auto& [stride, channels] : network->levels())
      EXPECT_THAT(maps[index++].sizes().vec(), ElementsAre(1, channels, 64 / stride, 64 / stride));
    EXPECT_EQ(network->levels()[0].stride, 64 >> count);
  }
}

}  // namespace
}  // namespace pathvg
