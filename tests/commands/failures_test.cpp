// One bad item fails alone, and no failure looks like success.
#include "base/image/image.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Failures : public TinyRuns {
 protected:
  Failures() { run_well(train("run", {"--model", "dense"})); }

  [[nodiscard]] Words ask(const std::string& command, const Words& flags) const {
    return Words{"pathvg",    command, "--checkpoint", scratch / "run", "--device", "cpu",
                 "--threads", "1",     "--text",       "Gland"} +
           flags;
  }
  static Words in_shell(const std::string& script, const Words& command) {
    return Words{"bash", "-c", script, "-"} + command;
  }

  std::string tile = scratch / "data/images/val_00000.jpg";
};

TEST_F(Failures, AResultThatCannotBePrintedIsAnError) {
  for (const Words& command :
       {Words{"pathvg", "check", "--data_root", scratch / "data", "--text_encoder", "none", "--json"},
        eval("run", {"--nproc_per_node", "2"}),
        ask("search", {"--slide", tile, "--slide", tile, "--tile_size", "64", "--output_dir", scratch / "found"})})
    EXPECT_EQ(run(in_shell(R"(exec "$@" >/dev/full)", command)).status, 1) << command[1];
  Words many = ask("predict", {"--image", tile, "--output_dir", scratch / "answers"});
  for (int text = 0; text < 80; ++text) many = many + Words{"--text", "Cell " + std::to_string(text)};
  EXPECT_EQ(run(in_shell(R"(exec "$@" >&-)", many)).status, 1);
  EXPECT_EQ(read_rows(scratch / "answers/predictions.jsonl").size(), 81);
}

TEST_F(Failures, PredictAnswersEveryImageThatItCanAndNamesTheRest) {
  image::write_image(scratch / "in/wide.png", image::Image(4, 70'000, cv::Vec3b::all(0)));
  fs::copy_file(tile, scratch / "in/caf\xE9.jpg");
  scratch.write("in/bad.jpg", "no picture");
  scratch.write("in/other.webp", "RIFF");
  const Outcome outcome =
      run(ask("predict", {"--image", scratch / "in", "--image", tile, "--output_dir", scratch / "answers"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("1 of 4 images"), HasSubstr("bad.jpg"), HasSubstr("other.webp")));
  const std::vector<Json> rows = read_rows(scratch / "answers/predictions.jsonl");
  EXPECT_EQ(rows.size(), 3);
  for (const Json& row : rows) EXPECT_TRUE(fs::exists(scratch / ("answers/" + row["overlay"].get<std::string>())));
}

TEST_F(Failures, ASearchShowsEveryRanksWarningsAndKeepsNamesThatAreNotUtf8) {
  fs::create_directory(scratch / "slides");
  for (const char* name : {"slides/a.jpg", "slides/caf\xE9.jpg"}) fs::copy_file(tile, scratch / name);
  const std::string log = run_well(ask("search", {"--slide", scratch / "slides", "--tile_size", "32",
                                                  "--nproc_per_node", "2", "--output_dir", scratch / "found"}))
                              .err;
  EXPECT_NE(log.find("upsampled"), log.rfind("upsampled"));
  EXPECT_EQ(read_json(scratch / "found/summary.json")["slides"][1]["folder"], "caf%E9");
  EXPECT_TRUE(fs::exists(scratch / "found/caf%E9/regions.json"));
}

TEST_F(Failures, FeaturesThatCannotBeStoredDoNotCostTheSearch) {
  fs::create_directories(scratch / "store/pathvg-features.bytes");
  EXPECT_THAT(run_well(ask("search", {"--slide", tile, "--tile_size", "64", "--features", scratch / "store",
                                      "--output_dir", scratch / "found"}))
                  .err,
              HasSubstr("stores no more features"));
}

TEST_F(Failures, AFinishedRunNamesACheckpointThatExists) {
  fs::remove(best("run"));
  EXPECT_EQ(run_well(train("run", {"--model", "dense"})).out, last("run") + "\n");
}

TEST_F(Failures, WeightsThatAreNotNumbersAreRefused) {
  std::string bytes = read_file(best("run"));
  std::fill(bytes.end() - 2000, bytes.end(), '\xFF');
  write_file(best("run"), bytes);
  for (const Words& command : {ask("predict", {"--image", tile}), eval("run")})
    EXPECT_THAT(refusal(command), HasSubstr("NaN"));
}

TEST_F(Failures, ControlCharactersFromAFileAreSpeltOut) {
  scratch.write("odd/train.jsonl", R"({"image": "a\u001b[2J\u009b.jpg", "bbox": [1, 1, 5, 5], "expression": "x"})");
  for (const Words& command : {Words{"pathvg", "check", "--data_root", scratch / "odd", "--text_encoder", "none"},
                               train("other", {"--data_root", scratch / "odd"})}) {
    const Outcome outcome = run(command);
    EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr(R"(a\u001b[2J\u009b.jpg)"), Not(HasSubstr("\033"))));
  }
}

TEST_F(Failures, CheckFindsAJpegThatTrainingCouldNotDecode) {
  const std::string file = scratch / "data/images/train_00000.jpg";
  std::string bytes = read_file(file);
  std::fill_n(bytes.begin() + 700, 600, '\0');
  write_file(file, bytes);
  const Outcome outcome = run({"pathvg", "check", "--data_root", scratch / "data", "--text_encoder", "none"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr("train_00000.jpg"), HasSubstr("Corrupt JPEG")));
}

TEST_F(Failures, ManyBoxesOnOneImageTakeLittleMemory) {
  const auto peak_memory = [&](int count) {
    std::string rows;
    for (int box = 0; box < count; ++box) {
      const int x = box % 50;
      const double y = box * 0.01;
      rows += json_line({{"image", tile}, {"bbox", {x, y, x + 6, y + 6}}, {"expression", "Cell"}});
    }
    const std::string name = std::to_string(count);
    return run_well(train(name, {"--model", "dense", "--train_split", scratch.write(name + ".jsonl", rows), "--imsize",
                                 "256", "--batch_size", "8", "--max_steps", "1", "--val_split", "none"}))
        .peak_kilobytes;
  };
  EXPECT_LT(peak_memory(5000), 2 * peak_memory(50));
}

TEST_F(Failures, AFlagThatHasNoEffectIsNamed) {
  EXPECT_THAT(run_well(eval("run", {"--compare", "first", "--compare", "", "--test_split", "testA"})).err,
              HasSubstr("first is not"));
  EXPECT_THAT(run_well({"pathvg", "synth", "--output_dir", scratch / "more", "--train_images", "1", "--test_images",
                        "1", "--density", "0.3"})
                  .err,
              HasSubstr("--density has no effect"));
}

}  // namespace
}  // namespace pathvg
