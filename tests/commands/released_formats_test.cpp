// Files that released versions wrote. Add a folder for each new version, and never change one.
#include "pathvg/infer/predictor.h"
#include "support/process.h"

namespace pathvg {
namespace {

class VersionOne : public testing::TestWithParam<const char*> {};

TEST_P(VersionOne, WeightsGiveTheSameBox) {
  const fs::path folder = source_path("tests/formats/v1");
  const Json expected = read_json(folder / "boxes.json")[GetParam()];
  const Box box = Predictor(folder / (GetParam() + std::string(".safetensors")), {"cpu", "fp32"})
                      .locate(folder / "images/train_00000.jpg", "Gland")
                      .box;
  EXPECT_GT(iou(box, {expected[0], expected[1], expected[2], expected[3]}), 0.9999);
}

INSTANTIATE_TEST_SUITE_P(, VersionOne, testing::Values("transcp", "pknet", "dense"),
                         [](const auto& test) { return test.param; });

TEST(VersionOneDense, KeepsItsScoringUntilANewRunStartsFromIt) {
  const Scratch scratch;
  const fs::path old = source_path("tests/formats/v1");
  const auto confidence_of = [](const std::string& checkpoint) {
    return parse_json(run_well({"pathvg", "info", checkpoint, "--json"}).out)["confidence"];
  };
  EXPECT_EQ(confidence_of(old / "dense.safetensors"), "softmax");
  run_well({"pathvg", "train", "--config", source_path("configs/finetune.json"), "--init_from",
            old / "dense.safetensors", "--data_root", old, "--val_split", "none", "--max_steps", "2", "--batch_size",
            "2", "--device", "cpu", "--output_dir", scratch / "new"});
  EXPECT_EQ(confidence_of(scratch / "new"), "per_position");
}

TEST(VersionOneDense, WithoutAPlacePriorGivesTheSameBox) {
  const fs::path old = source_path("tests/formats/v1");
  const Box box =
      Predictor(old / "first/dense.safetensors", {"cpu", "fp32"}).locate(old / "images/train_00000.jpg", "Gland").box;
  // This is what the release that wrote the file answers.
  EXPECT_GT(iou(box, {21.265095, 5.297818, 64, 51.004552}), 0.9999);
}

TEST(VersionOneDense, RunGoesOnWithItsOwnScoring) {
  for (const Words& source : {Words{"--resume", ""}, {"--config", "/config.json"}}) {
    const Scratch scratch;
    fs::copy(source_path("tests/formats/v1"), scratch.path(), fs::copy_options::recursive);
    const std::string run = scratch / "first/dense-run";
    run_well({"pathvg", "train", source[0], run + source[1], "--output_dir", run, "--data_root", scratch.path(),
              "--max_steps", "3"});
    const std::vector<Json> metrics = read_rows(run + "/metrics.jsonl");
    ASSERT_EQ(metrics.size(), 3);
    EXPECT_EQ(metrics[1]["loss"], 6.76661);
    EXPECT_EQ(parse_json(run_well({"pathvg", "info", run, "--json"}).out)["confidence"], "softmax");
  }
}

TEST(VersionTwo, WeightsGiveTheSameBoxConfidenceAndThreshold) {
  const fs::path folder = source_path("tests/formats/v2");
  const Json expected = read_json(folder / "answer.json");
  const Predictor predictor(folder / "dense.safetensors", {"cpu", "fp32"});
  const ScoredBox found = predictor.locate(source_path("tests/formats/v1/images/train_00000.jpg"), "Gland");
  EXPECT_GT(iou(found.box, {expected["box"][0], expected["box"][1], expected["box"][2], expected["box"][3]}), 0.9999);
  EXPECT_NEAR(found.score, expected["score"], 1e-4);
  EXPECT_EQ(predictor.threshold("Gland"), expected["threshold"]);
}

TEST(VersionTwo, WeightsOverAVisionTransformerGiveTheSameBox) {
  const fs::path folder = source_path("tests/formats/v2");
  const Json expected = read_json(folder / "vit-answer.json");
  const ScoredBox found = Predictor(folder / "vit.safetensors", {"cpu", "fp32"})
                              .locate(source_path("tests/formats/v1/images/train_00000.jpg"), "Gland");
  EXPECT_GT(iou(found.box, {expected["box"][0], expected["box"][1], expected["box"][2], expected["box"][3]}), 0.9999);
  EXPECT_NEAR(found.score, expected["score"], 1e-4);
}

TEST(VersionOneRun, GoesOnFromItsConfigAndCheckpoint) {
  const Scratch scratch;
  fs::copy(source_path("tests/formats/v1"), scratch.path(), fs::copy_options::recursive);
  const Outcome outcome = run_well({"pathvg", "train", "--config", scratch / "run/config.json", "--data_root",
                                    scratch.path(), "--output_dir", scratch / "run", "--max_steps", "3"});
  EXPECT_THAT(outcome.err, HasSubstr("after step 2"));
  EXPECT_EQ(read_rows(scratch / "run/metrics.jsonl").back()["step"], 3);
}

TEST(VersionOneRun, KeepsDrawingExpressionsUnderAConfigThatNowTakesTheFirst) {
  const Scratch scratch;
  fs::copy(source_path("tests/formats/v1"), scratch.path(), fs::copy_options::recursive);
  const std::string newer = scratch.write("newer.json", R"({"extends": "run/config.json", "aug_expression": false})");
  for (const char* steps : {"3", "4"}) {
    const Outcome outcome = run_well({"pathvg", "train", "--config", newer, "--data_root", scratch.path(),
                                      "--output_dir", scratch / "run", "--max_steps", steps});
    EXPECT_THAT(outcome.err, HasSubstr("before aug_expression was a setting, and goes on with true"));
  }
  EXPECT_EQ(read_rows(scratch / "run/metrics.jsonl").back()["step"], 4);
}

TEST(VersionOneRun, StartsANewRunWhoseLogKeepsTheWarningsAboutItsSettings) {
  const Scratch scratch;
  const fs::path old = source_path("tests/formats/v1");
  run_well({"pathvg", "train", "--config", old / "run/config.json", "--init_from",
            old / "run/checkpoint_last.safetensors", "--data_root", old, "--load_weights_path",
            scratch / "detr-r50.pth", "--output_dir", scratch / "new"});
  EXPECT_THAT(read_file(scratch / "new/train.log"), HasSubstr("detr-r50.pth does not exist"));
}

}  // namespace
}  // namespace pathvg
