#include <csignal>
#include <thread>

#include "base/core/random.h"
#include "ml/tensors/safetensors.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Resume : public TinyRuns {
 protected:
  [[nodiscard]] Json saved_state(const std::string& name) const {
    return Json::parse(tensors::read_safetensors(last(name)).metadata.at("pathvg.training"));
  }

  void stop_at(const Words& command, const std::string& line, int signal) {
    Process process(command);
    process.await(line);
    process.signal(signal);
    const Outcome outcome = process.finish();
    EXPECT_EQ(outcome.status, 128 + signal) << outcome.err;
  }
};

class ExactResume : public Resume, public testing::WithParamInterface<std::tuple<const char*, const char*>> {};

TEST_P(ExactResume, EndsBitIdenticalAfterEachStopSignal) {
  const auto [model, ranks] = GetParam();
  const Words flags{"--model",     model, "--nproc_per_node", ranks, "--batch_size", "2",
                    "--max_steps", "90",  "--freeze_epochs",  "2",   "--log_every",  "5"};
  run_well(train("whole", flags));
  stop_at(train("stopped", flags), "step 5/", SIGTERM);
  stop_at(train("stopped", flags), "step 25/", SIGINT);
  stop_at(train("stopped", flags), "step 45/", SIGUSR1);
  EXPECT_LT(saved_state("stopped")["step"], 90);
  run_well(train("stopped", flags));
  expect_same_run("whole", "stopped");
}

INSTANTIATE_TEST_SUITE_P(, ExactResume,
                         testing::Combine(testing::Values("transcp", "pknet", "dense"), testing::Values("1", "2")),
                         [](const auto& test) {
                           return std::string(std::get<0>(test.param)) + "_on_" + std::get<1>(test.param);
                         });

TEST_F(Resume, AStopDuringValidationLosesNoRow) {
  std::string rows;
  for (int copy = 0; copy < 60; ++copy) rows += read_file(scratch / "data/val.jsonl");
  scratch.write("data/val.jsonl", rows);
  const Words flags{"--nproc_per_node", "2", "--max_steps", "2", "--batch_size_test", "1"};
  run_well(train("whole", flags));
  stop_at(train("stopped", flags), "step 2/2", SIGTERM);
  EXPECT_EQ(saved_state("stopped")["logged_step"], 0);
  run_well(train("stopped", flags));
  expect_same_run("whole", "stopped");
}

TEST_F(Resume, SurvivesFiftyKills) {
  const Words flags{"--max_steps", "300", "--save_minutes", "0"};
  run_well(train("whole", flags));
  Random random(1, Stream::order);
  for (int kill = 0; kill < 50; ++kill) {
    Process process(train("killed", flags));
    // The line comes before the run's files are first touched; after that it saves at every step.
    process.await("steps an epoch");
    std::this_thread::sleep_for(std::chrono::milliseconds(random.integer(0, 200)));
    process.signal(SIGKILL);
    const Outcome outcome = process.finish();
    ASSERT_THAT(outcome.status, testing::AnyOf(-SIGKILL, 0)) << outcome.err;
  }
  run_well(train("killed", flags));
  expect_same_run("whole", "killed");
}

TEST_F(Resume, RefusesWhatWouldChangeTheResult) {
  run_well(train("run"));
  const std::string before = read_file(last("run"));
  EXPECT_THAT(refusal(train("run", {"--lr", "0.5"})), HasSubstr("lr was 0.001, and is now 0.5"));
  EXPECT_THAT(refusal(train("run", {"--batch_size", "2"})), HasSubstr("global batch"));
  EXPECT_THAT(refusal(train("run", {"--max_steps", "3"})), HasSubstr("only 3"));
  EXPECT_THAT(refusal(train("run", {"--train_split", "testB"})), HasSubstr("rows have changed"));
  run_well(train("run"));
  EXPECT_TRUE(read_file(last("run")) == before);
  fs::remove(last("run"));
  EXPECT_THAT(refusal(train("run")), HasSubstr("checkpoint_best.safetensors: would be overwritten"));
  fs::remove(best("run"));
  EXPECT_THAT(refusal(train("run", {"--seed", "1"})), HasSubstr("seed was"));
  scratch.write("run/config.json", "{}  // The user's own.");
  EXPECT_THAT(refusal(train("run")), HasSubstr("config.json: would be overwritten"));
}

TEST_F(Resume, AllowsMoreStepsOtherRanksAndMovedFolders) {
  run_well(train("run", {"--train_split", scratch / "data/train.jsonl"}));
  fs::rename(scratch / "run", scratch / "moved");
  fs::rename(scratch / "data", scratch / "moved data");
  run_well({"pathvg", "train", "--resume", last("moved"), "--data_root", scratch / "moved data", "--max_steps", "6",
            "--nproc_per_node", "2", "--batch_size", "2"});
  EXPECT_EQ(saved_state("moved")["step"], 6);
  EXPECT_EQ(read_rows(scratch / "moved/metrics.jsonl").size(), 3);
}

TEST_F(Resume, EpochsOnTheCommandLineLiftTheConfigsStepLimit) {
  run_well(train("run"));
  run_well(train("run", {"--epochs", "2"}));
  EXPECT_EQ(saved_state("run")["step"], read_rows(scratch / "data/train.jsonl").size() / 4 * 2);
}

TEST_F(Resume, GoesOnWhenItsLogsPipeCloses) {
  run_well(Words{"bash", "-c", R"("$@" 2>&1 | head -n 1)", "bash"} + train("run"));
  EXPECT_EQ(saved_state("run")["step"], 4);
}

TEST_F(Resume, RefusesASecondProcessInTheFolder) {
  const Words command = train("run", {"--max_steps", "1000000"});
  const Process first(command);
  first.await("step 3/");
  EXPECT_THAT(refusal(command), HasSubstr("another process"));
}

TEST_F(Resume, AFailedWriteLeavesTheEarlierCheckpoint) {
  run_well(train("run"));
  const std::string before = read_file(last("run"));
  const Outcome outcome =
      run(Words{"prlimit", "--fsize=" + std::to_string(before.size() - 1000)} + train("run", {"--max_steps", "6"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("checkpoint_last.safetensors: cannot be written"));
  EXPECT_TRUE(read_file(last("run")) == before);
  EXPECT_THAT(names_in(scratch / "run"), testing::Each(Not(HasSubstr("partial"))));
}

TEST_F(Resume, ADivergedRunNamesItsStepAndKeepsTheLastGoodCheckpoint) {
  const Outcome outcome = run(train("run", {"--lr", "1e9", "--save_minutes", "0", "--nproc_per_node", "2"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("of step 2 is not finite; its rows are lines"), HasSubstr("train.jsonl")));
  EXPECT_EQ(saved_state("run")["step"], 1);
}

}  // namespace
}  // namespace pathvg
