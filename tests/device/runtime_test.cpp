#include "pathvg/device/runtime.h"

#include "grounding/tiny_model.h"
#include "support/files.h"

namespace pathvg {
namespace {

TEST(Runtime, GivesEachRankAGpuOfItsOwnOrRefuses) {
  const LocalRank together{.index = 1, .count = 2, .sees_same_gpus = true};
  EXPECT_EQ(choose_gpu("auto", 2, together), 1);
  EXPECT_THAT(refusal([&] { choose_gpu("auto", 1, together); }), HasSubstr("need a GPU each"));
  EXPECT_THAT(refusal([&] { choose_gpu("cuda:0", 2, together); }), HasSubstr("cannot share"));
  EXPECT_EQ(choose_gpu("auto", 1, {.index = 1, .count = 2}), 0) << "a scheduler shows each rank only its own";
}

TEST(Runtime, FitsLoadingThreadsAndBatchesToTheDevice) {
  EXPECT_EQ(default_loader_workers(at::kCUDA, 16), 15);
  EXPECT_EQ(default_loader_workers(at::kCUDA, 1), 1);
  EXPECT_EQ(default_loader_workers(at::kCPU, 64), 4);
  EXPECT_EQ(Runtime{.device = at::kCUDA}.batch_size(0, 8), 32);
  EXPECT_EQ(Runtime{.device = at::kCUDA}.batch_size(3, 8), 3);
  EXPECT_EQ(Runtime().batch_size(0, 8), 8);
}

class Collating : public OnDevice {};

TEST_P(Collating, UploadsBytesAndNormalizesThemWithZerosInThePadding) {
  std::vector<Sample> samples;
  Tensor expected = at::zeros({2, 64, 64, 3});
  for (const Size size : {Size{64, 40}, Size{21, 64}}) {
    Image noise(size.height, size.width);
    cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 256);
    const Tensor pixels = at::from_blob(noise.data, {size.height, size.width, 3}, at::kByte) / 255.;
    expected[std::ssize(samples)]
        .narrow(0, (64 - size.height) / 2, size.height)
        .narrow(1, (64 - size.width) / 2, size.width) =
        (pixels - at::tensor({0.485F, 0.456F, 0.406F})) / at::tensor({0.229F, 0.224F, 0.225F});
    samples.push_back(plain_sample({noise, {"gland"}, {}}, 64));
  }
  const WordPiece tokenizer = WordPiece::from_texts({"gland"});
  const Batch batch = Collator(tokenizer, {.imsize = 64}, runtime.floats())(samples);
  EXPECT_EQ(batch.images.scalar_type(), at::kByte);
  EXPECT_TRUE(batch.normalized_images().is_contiguous(at::MemoryFormat::ChannelsLast));
  EXPECT_LT((batch.normalized_images().cpu() - expected.permute({0, 3, 1, 2})).abs().max().item<double>(), 1e-6);
}

TEST(Resizing, GivesLibTorchsPixelsExactly) {
  const auto as_tensor = [](const Image& image) {
    return at::from_blob(image.data, {1, image.rows, image.cols, 3}, at::kByte).permute({0, 3, 1, 2});
  };
  cv::RNG random(1);
  for (int round = 0; round < 300; ++round) {
    const auto side = [&](bool is_tiny) { return random.uniform(1, is_tiny ? 12 : 300); };
    Image noise(side(round % 3 == 0), side(round % 5 == 0));
    random.fill(noise, cv::RNG::UNIFORM, 0, 256);
    const Size size{side(round % 2 == 0), side(round % 7 == 0)};
    const Image ours = resize_image(noise, size);
    EXPECT_TRUE(as_tensor(ours).equal(at::_upsample_bilinear2d_aa(as_tensor(noise), {size.height, size.width}, false)))
        << round;
  }
}

INSTANTIATE_TEST_SUITE_P(, Collating, testing::Values("cpu", "cuda"), name_by_value);

}  // namespace
}  // namespace pathvg
