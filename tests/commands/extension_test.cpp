// The programs of tests/extension, which add a backbone and a task to pathvg in one file each.

#include <nlohmann/json.hpp>

#include <csignal>

#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Extension : public TinyRuns {
 protected:
  /// Trains `whole` without a break, and `stopped` with one, both on two ranks.
  void expect_exact_resume_on_two_ranks(const std::function<Words(const std::string&)>& command) const {
    const Words two{"--nproc_per_node", "2", "--batch_size", "2"};
    run_well(command("whole") + two);
    Process stopped(command("stopped") + two);
    stopped.await("step 6/");
    stopped.signal(SIGTERM);
    ASSERT_EQ(stopped.finish().status, 128 + SIGTERM);
    EXPECT_THAT(run_well(command("stopped") + two).err, AllOf(HasSubstr("resuming"), HasSubstr("2 ranks")));
    expect_same_run("whole", "stopped");
  }
};

TEST_F(Extension, AToyBackboneTrainsResumesAndPredictsWithItsOwnStrideAndColours) {
  const auto with_toy = [](Words command) {
    command[0] = "pathvg_with_toy_backbone";
    return command;
  };
  // 80 is a multiple of the toy's stride, and not of a ResNet's.
  const Words toy{"--backbone", "toy", "--backbone_width", "16", "--imsize", "80"};
  expect_exact_resume_on_two_ranks([&](const std::string& name) {
    return with_toy(train(name, toy + Words{"--model", "dense", "--max_steps", "90", "--freeze_epochs", "0"}));
  });
  const std::vector<Json> metrics = read_rows(scratch / "whole/metrics.jsonl");
  EXPECT_LT(metrics.back()["loss"], metrics.front()["loss"]);
  EXPECT_THAT(read_file(best("whole")), HasSubstr(R"(\"colour_mean\":[0.5,0.5,0.5])"));
  run_well(with_toy(eval("whole")));
  EXPECT_THAT(refusal(eval("whole")), HasSubstr("backbone must be one of"));
  for (const char* model : {"transcp", "pknet"}) run_well(with_toy(train(model, toy + Words{"--model", model})));
}

TEST_F(Extension, AToyTaskLearnsResumesAndAgreesOverRanks) {
  const auto toy = [&](const std::string& name) {
    return Words{"toy_task",    "--output_dir", scratch / name,
                 "--device",    "cpu",          "--threads",
                 "1",           "--epochs",     "40",
                 "--lr",        "0.02",         "--schedule",
                 "cosine",      "--log_every",  "3",
                 "--val_every", "10",           "--checkpoint_step",
                 "10"};
  };
  expect_exact_resume_on_two_ranks([&](const std::string& name) { return toy(name) + Words{"--dropout", "0.1"}; });
  EXPECT_THAT(refusal(toy("whole") + Words{"--batch_size", "4"}), HasSubstr("dropout was 0.1"));

  run_well(toy("one") + Words{"--batch_size", "4"});
  run_well(toy("two") + Words{"--batch_size", "2", "--nproc_per_node", "2"});
  const std::vector<Json> one = read_rows(scratch / "one/metrics.jsonl");
  EXPECT_LT(one.back()["val"]["weight_error"], 0.05);
  EXPECT_NEAR(read_rows(scratch / "two/metrics.jsonl")[9]["error"].get<double>(), one[9]["error"].get<double>(), 1e-4);
}

}  // namespace
}  // namespace pathvg
