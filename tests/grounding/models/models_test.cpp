#include "grounding/models/checkpoint.h"
#include "grounding/models/detection_loss.h"
#include "grounding/models/prototypes.h"
#include "grounding/models/suppression.h"
#include "grounding/models/tiny_model.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg {
namespace {

class EachModel : public testing::TestWithParam<const char*> {};

TEST_P(EachModel, AnswersARowWhateverElseIsInItsBatch) {
  const auto model = tiny_model(GetParam());
  model->eval();
  const Tensor alone = model->forward(tiny_batch(*model, {"gland"})).boxes;
  const Tensor together = model->forward(tiny_batch(*model, {"gland", "a vessel or a gland or a vessel"})).boxes;
  EXPECT_LT(relative_error(together[0], alone[0]), 1e-6);
  EXPECT_GT(relative_error(together[1], alone[0]), 1e-5);
}

TEST_P(EachModel, AnswersRowsThatShareAnImageAsIfEachHadItsOwn) {
  const auto model = tiny_model(GetParam());
  const pipeline::Collator collate = model->spec().collator(at::kFloat);
  const pipeline::Sample dark =
      pipeline::plain_sample({image::Image(64, 64, cv::Vec3b(90, 10, 50)), {"gland"}, {}}, 64);
  const pipeline::Sample pale =
      pipeline::plain_sample({image::Image(64, 48, cv::Vec3b(200, 180, 250)), {"vessel"}, {}}, 64);
  model->eval();
  for (std::vector<pipeline::Sample> samples : {std::vector{dark, dark}, std::vector{dark, pale, pale}}) {
    samples.back().texts = {"a gland"};
    const pipeline::Batch shared = collate(samples);
    EXPECT_EQ(shared.images.size(0), std::ssize(samples) - 1);
    samples.back().pixels = samples.back().pixels.clone();
    EXPECT_LT(relative_error(model->forward(shared).boxes, model->forward(collate(samples)).boxes), 1e-5);
  }
}

TEST_P(EachModel, ComesBackFromACheckpoint) {
  const Scratch scratch;
  const auto model = tiny_model(GetParam());
  grounding::write_checkpoint(scratch / "a", *model, Json::object());
  const auto loaded = grounding::Checkpoint(scratch / "a").load_for_inference({"", 0}, at::kFloat);
  EXPECT_TRUE(
      loaded->forward(tiny_batch(*loaded, {"gland"})).boxes.equal(model->forward(tiny_batch(*model, {"gland"})).boxes));
}

INSTANTIATE_TEST_SUITE_P(, EachModel, testing::Values("transcp", "pknet", "dense"), name_by_value);

TEST(Checkpoint, NamesTheWeightsThatDoNotFit) {
  const Scratch scratch;
  const auto model = tiny_model("transcp");
  tensors::Safetensors contents =
      nn::checkpoint_contents(*model, grounding::spec_to_metadata(model->spec()), Json::object());
  contents.tensors.erase("model.regressor.token");
  contents.tensors["model.stray"] = at::zeros({1});
  contents.tensors["model.word_projection.bias"] = at::zeros({3});
  tensors::write_safetensors(scratch / "a", contents);
  EXPECT_THAT(
      refusal([&] { std::ignore = grounding::Checkpoint(scratch / "a").load_for_inference({"", 0}, at::kFloat); }),
      AllOf(HasSubstr("regressor.token"), HasSubstr("stray"), HasSubstr("word_projection.bias")));
}

TEST(PrototypeBank, DecaysOverSteps) {
  grounding::PrototypeBank bank(1, 1);
  bank(at::full({2, 1}, 10.0));
  // The size becomes 0.4 * 1.2 + 0.6, and the sum 0.4 * 12 + 0.6 * 1.
  EXPECT_NEAR(bank(at::ones({1, 1})).values.item<double>(), 5.4 / 1.08, 1e-5);
  bank->eval();
  EXPECT_NEAR(bank(at::zeros({1, 1})).values.item<double>(), 5.4 / 1.08, 1e-5);
  EXPECT_EQ(nn::weights_of(*bank).at("cluster_sum").item<double>(), 3);
}

TEST(Dense, ANegativeRowOnlyLowersScoresAndEveryTargetRaisesItsOwn) {
  const auto model = tiny_model("dense");
  const auto pull_on_scores = [&](bool valid) {
    const grounding::Grounding grounding{at::tensor({0.F, 0.F, 1.F, 1.F}).expand({1, 64, 4}),
                                         at::full({1, 64}, -3.0).requires_grad_(), at::zeros({1, 64})};
    const pipeline::Targets targets{at::tensor({0.F, 0.F, .125F, .125F, .875F, .875F, 1.F, 1.F}).view({1, 2, 4}),
                                    at::full({1, 2}, valid)};
    const grounding::Losses losses = model->loss(grounding, targets);
    EXPECT_EQ(losses.giou.item<double>() > 0, valid);
    losses.score.backward();
    return -grounding.logits.grad()[0];
  };
  EXPECT_TRUE((pull_on_scores(false) < 0).all().item<bool>());
  EXPECT_TRUE((pull_on_scores(true) > 0).nonzero().flatten().equal(at::tensor({0L, 63L})));
}

TEST(Dense, ARowLearnsTheBoxesOfOtherTextsOnItsOwnImageOnly) {
  const grounding::Grounding grounding{at::tensor({0.F, 0.F, 1.F, 1.F}).repeat({3, 64, 1}).requires_grad_(),
                                       at::zeros({3, 64}), at::zeros({3, 64})};
  const pipeline::Targets targets{at::tensor({.1F, .1F, .5F, .5F}).expand({3, 1, 4}),
                                  at::tensor({1, 0, 0}).view({3, 1}) > 0, at::tensor({0L, 0L, 1L})};
  grounding::detection_loss(grounding, targets).l1.backward();
  const Tensor pull = grounding.boxes.grad().abs().sum({1, 2});
  EXPECT_NEAR(pull[1].item<double>(), pull[0].item<double>() / 2, 1e-6);
  EXPECT_EQ(pull[2].item<double>(), 0);
}

TEST(Dense, EachOfManyTargetsGetsTheGridPositionAtItsCentre) {
  // There is one target in each cell of a grid of 10 x 10, listed backwards.
  const Tensor cell = at::arange(99, -1, -1);
  const Tensor corner = at::stack({cell.remainder(10), cell.floor_divide(10)}, 1) / 10.0;
  const pipeline::Targets targets{at::cat({corner, corner + 0.1}, 1).unsqueeze(0), at::ones({1, 100}, at::kBool)};
  EXPECT_TRUE(grounding::assign_targets(targets, 100).target[0].equal(cell));
}

TEST(Dense, SuppressionDropsRepeatsAndNestedBoxesAndKeepsNeighbours) {
  const Tensor boxes = at::tensor({0., 0., .4, .4, 0., 0., .4, .42, .1, .1, .2, .2, .3, 0., .7, .4}).view({4, 4});
  const auto kept = grounding::suppress_duplicates(boxes, at::tensor({.9, .9, .8, .5}), 5);
  ASSERT_EQ(kept.size(), 2);
  EXPECT_DOUBLE_EQ(kept[0].box.y2, 0.41);
  EXPECT_EQ(kept[0].score, 0.9);
  EXPECT_EQ(kept[1].score, 0.5);
}

TEST(SoftmaxDense, OverlappingProposalsVoteTogether) {
  const Tensor boxes = at::tensor({.5, .5, .9, .9, 0., 0., .2, .2, 0., 0., .2, .3}).view({3, 4});
  const auto ranked = grounding::merge_proposals(boxes, at::tensor({0.5, 0., 0.}), 5);
  ASSERT_EQ(ranked.size(), 2);
  EXPECT_DOUBLE_EQ(ranked[0].box.y2, 0.25);
  EXPECT_DOUBLE_EQ(ranked[0].score, 2.0 / 3);
}

}  // namespace
}  // namespace pathvg
