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
  run_well({"pathvg", "train", "--config", newer, "--data_root", scratch.path(), "--output_dir", scratch / "run",
            "--max_steps", "3"});
  EXPECT_EQ(read_json(scratch / "run/config.json")["aug_expression"], true);
}

}  // namespace
}  // namespace pathvg
