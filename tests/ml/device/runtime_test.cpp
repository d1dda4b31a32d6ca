#include "ml/device/runtime.h"

#include <ATen/Parallel.h>
#include <ATen/autocast_mode.h>

#include <future>

#include "grounding/models/tiny_model.h"
#include "ml/device/autocast.h"
#include "ml/device/onednn.h"
#include "ml/encoders/resnet.h"
#include "support/files.h"

namespace pathvg {
namespace {

TEST(Runtime, GivesEachRankAGpuOfItsOwnOrRefuses) {
  const device::LocalRank together{.index = 1, .count = 2, .sees_same_gpus = true};
  EXPECT_EQ(device::choose_gpu("auto", 2, together), 1);
  EXPECT_THAT(refusal([&] { device::choose_gpu("auto", 1, together); }), HasSubstr("need a GPU each"));
  EXPECT_THAT(refusal([&] { device::choose_gpu("cuda:0", 2, together); }), HasSubstr("cannot share"));
  EXPECT_EQ(device::choose_gpu("auto", 1, {.index = 1, .count = 2}), 0) << "a scheduler shows each rank only its own";
}

TEST(Runtime, FitsLoadingThreadsAndBatchesToTheDevice) {
  EXPECT_EQ(device::default_loader_workers(at::kCUDA, 16), 15);
  EXPECT_EQ(device::default_loader_workers(at::kCUDA, 1), 1);
  EXPECT_EQ(device::default_loader_workers(at::kCPU, 64), 4);
  EXPECT_EQ(device::Runtime{.device = at::kCUDA}.batch_size(0, 8), 32);
  EXPECT_EQ(device::Runtime{.device = at::kCUDA}.batch_size(3, 8), 3);
  EXPECT_EQ(device::Runtime().batch_size(0, 8), 8);
}

class Collating : public OnDevice {};

TEST_P(Collating, UploadsBytesAndNormalizesThemWithZerosInThePadding) {
  std::vector<pipeline::Sample> samples;
  Tensor expected = at::zeros({2, 64, 64, 3});
  for (const Size size : {Size{64, 40}, Size{21, 64}}) {
    image::Image noise(size.height, size.width);
    cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 256);
    const Tensor pixels = at::from_blob(noise.data, {size.height, size.width, 3}, at::kByte) / 255.;
    expected[std::ssize(samples)]
        .narrow(0, (64 - size.height) / 2, size.height)
        .narrow(1, (64 - size.width) / 2, size.width) =
        (pixels - at::tensor({0.485F, 0.456F, 0.406F})) / at::tensor({0.229F, 0.224F, 0.225F});
    samples.push_back(pipeline::plain_sample({noise, {"gland"}, {}}, 64));
  }
  const text::WordPiece tokenizer = text::WordPiece::from_texts({"gland"});
  const pipeline::Batch batch = pipeline::Collator(tokenizer, {.imsize = 64}, {}, runtime.floats())(samples);
  EXPECT_EQ(batch.images.scalar_type(), at::kByte);
  EXPECT_TRUE(batch.normalized_images().is_contiguous(at::MemoryFormat::ChannelsLast));
  EXPECT_LT((batch.normalized_images().cpu() - expected.permute({0, 3, 1, 2})).abs().max().item<double>(), 1e-6);
}

TEST(Resizing, GivesLibTorchsPixelsExactly) {
  const auto as_tensor = [](const image::Image& image) {
    return at::from_blob(image.data, {1, image.rows, image.cols, 3}, at::kByte).permute({0, 3, 1, 2});
  };
  cv::RNG random(1);
  for (int round = 0; round < 300; ++round) {
    const auto side = [&](bool is_tiny) { return random.uniform(1, is_tiny ? 12 : 300); };
    image::Image noise(side(round % 3 == 0), side(round % 5 == 0));
    random.fill(noise, cv::RNG::UNIFORM, 0, 256);
    const Size size{side(round % 2 == 0), side(round % 7 == 0)};
    const image::Image ours = image::resize_image(noise, size);
    EXPECT_TRUE(as_tensor(ours).equal(at::_upsample_bilinear2d_aa(as_tensor(noise), {size.height, size.width}, false)))
        << round;
  }
}

INSTANTIATE_TEST_SUITE_P(, Collating, testing::Values("cpu", "cuda"), name_by_value);

TEST(RuntimeScope, PutsTheThreadsBackAndAutocastItsType) {
  const int before = at::get_num_threads();
  {
    const device::RuntimeScope scope({.threads = before + 1});
    EXPECT_EQ(at::get_num_threads(), before + 1);
    EXPECT_EQ(std::async(std::launch::async, at::get_num_threads).get(), before) << "other threads are left alone";
  }
  EXPECT_EQ(at::get_num_threads(), before);
  at::autocast::set_autocast_dtype(at::kCPU, at::kHalf);
  {
    const device::Autocast cast(at::kCPU, true);
  }
  EXPECT_EQ(at::autocast::get_autocast_dtype(at::kCPU), at::kHalf);
}

TEST(Tf32Scope, WorksBesideAHostThatUsesPyTorchsNewerSettings) {
  using enum at::Float32Precision;
  at::Context& context = at::globalContext();
  const auto set_for_all = [&](at::Float32Precision precision) {
    context.setFloat32Precision(at::Float32Backend::GENERIC, at::Float32Op::ALL, precision);
  };
  const auto of_products = [&] { return context.float32Precision(at::Float32Backend::CUDA, at::Float32Op::MATMUL); };
  set_for_all(TF32);
  EXPECT_THROW(std::ignore = context.allowTF32CuBLAS(), c10::Error);
  {
    const device::Tf32Scope scope(false, false);
    EXPECT_EQ(of_products(), IEEE);
    EXPECT_EQ(context.float32Precision(at::Float32Backend::CUDA, at::Float32Op::CONV), IEEE);
  }
  EXPECT_EQ(of_products(), TF32);
  set_for_all(NONE);
  EXPECT_EQ(of_products(), NONE) << "products follow the general setting again";
}

TEST(OneDnn, IsUsedOnlyWithTheExpectedSchemasAndCanBeDoneWithout) {
  EXPECT_TRUE(device::onednn::has_operator("mkldnn::_reorder_linear_weight", "", {"self", "batch_size"}));
  EXPECT_FALSE(device::onednn::has_operator("mkldnn::_reorder_linear_weight", "", {"self"}));
  EXPECT_FALSE(device::onednn::has_operator("mkldnn::_no_such_operator", "", {}));
  const auto features = [](bool fused) {
    at::globalContext().setUserEnabledMkldnn(fused);
    EXPECT_EQ(device::onednn::supports(at::kCPU, at::kFloat), fused);
    device::seed_device(at::kCPU, 1);
    const at::NoGradGuard no_gradients;
    encoders::ResNet network(encoders::ResNetOptions{.depth = 10, .width = 16});
    network->eval();
    return network(at::randn({1, 64, 64, 3}).permute({0, 3, 1, 2})).levels.back();
  };
  const Tensor plain = features(false);
  EXPECT_LT(relative_error(features(true), plain), 1e-5);
}

}  // namespace
}  // namespace pathvg
