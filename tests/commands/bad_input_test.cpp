#include "support/tiny_runs.h"

namespace pathvg {
namespace {

using BadInput = TinyRuns;

TEST_F(BadInput, MisspellingsGetTheNearestName) {
  EXPECT_THAT(refusal(train("run", {"--lr_backbon", "1"})), HasSubstr("did you mean --lr_backbone?"));
  EXPECT_THAT(refusal(Words{"pathvg", "train", "--config", scratch.write("a.json", R"({"epoch": 1})")}),
              AllOf(HasSubstr("a.json"), HasSubstr("\"epochs\"")));
  EXPECT_THAT(refusal(train("run", {"--verbose"})),
              AllOf(HasSubstr("--help_all lists"), Not(HasSubstr("did you mean"))));
  EXPECT_THAT(refusal(Words{"pathvg", "evl"}), HasSubstr("train, eval"));
  EXPECT_THAT(refusal(train("run", {"--batch_size", "many"})), HasSubstr("whole number"));
}

TEST_F(BadInput, ABadRowFailsConversionUnlessSkipped) {
  const std::string rows = read_file(scratch / "data/val.jsonl");
  const std::string input =
      scratch.write("a.jsonl", "{broken\n{\"image\": \"a\", \"bbox\": [9, 9, 1, 1], \"expression\": \"x\"}\n" + rows);
  const Words convert{"jsonl2pth", "--input_jsonl", input, "--output_pth", scratch / "out/a.pth"};
  EXPECT_THAT(refusal(convert), AllOf(HasSubstr("a.jsonl:1: not valid JSON"), HasSubstr("a.jsonl:2: bbox")));
  EXPECT_FALSE(fs::exists(scratch / "out"));
  EXPECT_THAT(run_well(convert + Words{"--skip_invalid"}).err, HasSubstr("left out 2 bad rows"));
  EXPECT_THAT(refusal(convert + Words{"--output_pth", input}), HasSubstr("both read and written"));
}

TEST_F(BadInput, BadImagesStopTrainingBeforeItWritesOnOneRankOrTwo) {
  const std::string image = scratch / "data/images/train_00003.jpg";
  fs::resize_file(image, fs::file_size(image) - 100);
  for (const char* ranks : {"1", "2"})
    EXPECT_THAT(refusal(train("run", {"--nproc_per_node", ranks})),
                HasSubstr("train_00003.jpg: the image is truncated"));
  fs::remove(image);
  EXPECT_THAT(refusal(train("run")), HasSubstr("1 missing image"));
  EXPECT_FALSE(fs::exists(scratch / "run"));
}

TEST_F(BadInput, ABadCheckpointIsNamed) {
  run_well(train("run"));
  EXPECT_THAT(refusal(Words{"pathvg", "train", "--resume", best("run")}), HasSubstr("--init_from"));
  EXPECT_THAT(refusal(eval("run", {"--imsize", "128"})), HasSubstr("imsize 64 only"));
  fs::resize_file(best("run"), fs::file_size(best("run")) - 1);
  EXPECT_THAT(refusal(eval("run")), HasSubstr("checkpoint_best.safetensors: truncated"));
  fs::remove(best("run"));
  run_well({"jsonl2pth", "--input_jsonl", scratch / "data/val.jsonl", "--output_pth", best("run")});
  EXPECT_THAT(refusal(eval("run")), HasSubstr("no state dict"));
  EXPECT_FALSE(fs::exists(scratch / "run/eval_results"));
}

}  // namespace
}  // namespace pathvg
