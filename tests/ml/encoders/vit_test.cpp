// The expected numbers are what transformers 5 computes from the same folders. The oracles compare larger models.
#include <ATen/ATen.h>

#include "ml/encoders/clip_text.h"
#include "ml/encoders/image_feature_cache.h"
#include "ml/encoders/pretrained_vit.h"
#include "support/tiny_encoders.h"

namespace pathvg::encoders {
namespace {

/// Not of the models' own size, so that their positions are resampled.
Tensor wavy_image() { return at::arange(3 * 24 * 40, at::kFloat).sin().view({1, 3, 24, 40}); }

void expect_start(const Tensor& vector, const std::vector<double>& expected) {
  for (int64_t index = 0; index < std::ssize(expected); ++index)
    EXPECT_NEAR(vector[index].item<double>(), expected[index], 1e-4) << index;
}

class TinyDinov2 : public testing::Test {
 protected:
  [[nodiscard]] Tensor embedding(Pooling pooling = Pooling::class_token) const {
    const at::NoGradGuard no_gradients;
    return PretrainedVit::open(folder).load()->embed(wavy_image(), pooling)[0];
  }

  [[nodiscard]] std::string why_refused() const {
    return refusal([&] { std::ignore = embedding(); });
  }

  Scratch scratch;
  fs::path folder = write_tiny_dinov2(scratch / "model");
};

TEST_F(TinyDinov2, GivesWhatTransformersGives) {
  const std::vector<double> class_token{0.57074, -1.01227, -0.85615, -1.21486};
  expect_start(embedding(), class_token);
  const Tensor joined = embedding(Pooling::class_and_mean);
  expect_start(joined, class_token);
  expect_start(joined.slice(0, 16), {-0.47131, 0.67781, 0.01318, -0.15946});
}

TEST_F(TinyDinov2, GivesTheSameInALargeBatch) {
  const at::NoGradGuard no_gradients;
  const Tensor many =
      PretrainedVit::open(folder).load()->embed(wavy_image().repeat({70, 1, 1, 1}), Pooling::class_token);
  EXPECT_TRUE(at::allclose(many[69], embedding(), 1e-4, 1e-5));
}

TEST_F(TinyDinov2, ReadsShardsAndNoFileOutsideItsFolder) {
  const Tensor whole = embedding();
  fs::remove(folder / "model.safetensors");
  std::map<std::string, TensorShapes> shards;
  Json index;
  for (const auto& [name, shape] : tiny_dinov2_shapes()) {
    const std::string shard = name.starts_with("encoder") ? "one.safetensors" : "two.safetensors";
    shards[shard][name] = shape;
    index["weight_map"][name] = shard;
  }
  for (const auto& [shard, shapes] : shards) write_seeded_weights(folder / shard, shapes);
  write_json(folder / "model.safetensors.index.json", index);
  EXPECT_TRUE(embedding().equal(whole));
  index["weight_map"]["layernorm.bias"] = "../two.safetensors";
  write_json(folder / "model.safetensors.index.json", index);
  EXPECT_THAT(why_refused(), HasSubstr("not the name of a file beside it"));
}

TEST_F(TinyDinov2, RefusesWeightsThatItWouldNotUseOrThatItLacks) {
  const auto with_change = [&](const std::string& name, const std::vector<int64_t>& shape) {
    TensorShapes shapes = tiny_dinov2_shapes();
    shapes[name] = shape;
    if (shape.empty()) shapes.erase(name);
    write_seeded_weights(folder / "model.safetensors", shapes);
    return why_refused();
  };
  EXPECT_THAT(with_change("encoder.layer.0.attention.q_norm.weight", {8}), HasSubstr("is not part of the model"));
  EXPECT_THAT(with_change("encoder.layer.1.layer_scale2.lambda1", {}), HasSubstr("blocks.1.scale2 is missing"));
  EXPECT_THAT(with_change("embeddings.cls_token", {}), HasSubstr("no class embedding"));
  EXPECT_THAT(with_change("embeddings.position_embeddings", {1, 14, 16}), HasSubstr("square grid"));
  write_json(folder / "config.json", {{"architecture", "resnet50"}});
  EXPECT_THAT(why_refused(), HasSubstr("--load_weights_path"));
}

TEST_F(TinyDinov2, TakesColoursAndPoolingFromItsFilesUnlessItsCardSaysOtherwise) {
  const PretrainedVit plain = PretrainedVit::open(folder);
  EXPECT_THAT(plain.colours.deviation, ElementsAre(0.2F, 0.25F, 0.3F));
  EXPECT_EQ(plain.pooling, Pooling::class_token);
  EXPECT_EQ(plain.imsize, 32);
  const PretrainedVit known =
      PretrainedVit::open(write_tiny_dinov2(scratch / "models--kaiko-ai--midnight/snapshots/1"));
  EXPECT_THAT(known.colours.deviation, ElementsAre(0.5F, 0.5F, 0.5F));
  EXPECT_EQ(known.pooling, Pooling::class_and_mean);
  EXPECT_EQ(known.name, "midnight12k");
  fs::create_directory_symlink(folder, scratch / "Virchow2");
  EXPECT_THAT(refusal([&] { PretrainedVit::open(scratch / "Virchow2/"); }), HasSubstr("hub_id.txt"));
  write_file(fs::path(folder) / "hub_id.txt", "paige-ai/Virchow2\r\n");
  EXPECT_EQ(PretrainedVit::open(folder).pooling, Pooling::class_and_mean);
}

TEST_F(TinyDinov2, BuildsAGraphOnlyFromItsFirstTrainedBlockOn) {
  Vit vit = PretrainedVit::open(folder).load();
  vit->train();
  const auto has_graph = [&](int depth) { return vit->patch_features(wavy_image(), {&depth, 1}).requires_grad(); };
  vit->train_last_blocks(0);
  EXPECT_FALSE(has_graph(2));
  vit->train_last_blocks(1);
  EXPECT_FALSE(has_graph(1));
  EXPECT_TRUE(has_graph(2));
  EXPECT_THAT(refusal([&] { vit->train_last_blocks(3); }), HasSubstr("has only 2"));
}

TEST(TinyClip, GivesWhatTransformersGivesForImagesAndTexts) {
  const Scratch scratch;
  const std::string folder = write_tiny_clip(scratch.path());
  const at::NoGradGuard no_gradients;
  expect_start(PretrainedVit::open(folder).load()->embed(wavy_image(), Pooling::class_token)[0],
               {-0.47838, -0.76876, -1.0027, 0.54835});
  PretrainedClipText tower(folder);
  expect_start(tower.embed("A gland."), {0.53038, -0.78182, -0.1765, 0.1574});
  EXPECT_THAT(tower.tokenizer().encode("A  Gland's 12\tglands?!"),
              ElementsAre(192, 158, 191, 6, 176, 110, 111, 189, 188, 67, 176, 30, 94, 193));
  // The tower has twelve positions, two of which are for the markers.
  EXPECT_TRUE(tower.embed("0123456789").equal(tower.embed("0123456789 and more")));
  EXPECT_FALSE(tower.embed("0123456789").equal(tower.embed("0123456780")));
}

TEST(ImageFeatureCache, EncodesEachImageOnceWhileItHasRoom) {
  const Tensor images = at::cat({wavy_image(), 2 * wavy_image(), wavy_image()});
  for (const auto& [cap_bytes, expected_calls] : {std::pair{1e6, 2}, {6.0, 3}, {0.0, 6}}) {
    ImageFeatureCache cache(cap_bytes);
    int calls = 0;
    const auto encode = [&](const Tensor& image) {
      ++calls;
      return image.amax({2, 3}) / 3;
    };
    const Tensor first = cache.features_of(images, encode);
    EXPECT_TRUE(first.equal(cache.features_of(images, encode)));
    EXPECT_TRUE(at::allclose(first, images.amax({2, 3}) / 3, 1e-3));
    EXPECT_EQ(calls, expected_calls);
  }
}

}  // namespace
}  // namespace pathvg::encoders
