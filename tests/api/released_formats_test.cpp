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
