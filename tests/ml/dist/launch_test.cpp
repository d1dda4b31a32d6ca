#include <csignal>

#include "support/tiny_runs.h"

namespace pathvg {
namespace {

class Launch : public TinyRuns {
 protected:
  [[nodiscard]] Words node(int rank, int count, const Words& flags = {}) const {
    return train("run", Words{"--nnodes", std::to_string(count), "--node_rank", std::to_string(rank), "--master_addr",
                              "127.0.0.1", "--master_port", port, "--max_steps", "1000000"} +
                            flags);
  }

  static void expect_failure(Process& process, const std::string& message) {
    const Outcome outcome = process.finish();
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("error: " + message), Not(HasSubstr("frame #"))));
  }

  std::string port = free_port();
  Words endless = train("run", {"--nproc_per_node", "3", "--max_steps", "1000000"});
};

TEST_F(Launch, AKilledRankIsNamedAndNoneIsLeft) {
  Process launcher(endless);
  launcher.await("step 3/");
  const auto ranks = launcher.children();
  ASSERT_EQ(ranks.size(), 3);
  ::kill(ranks[1], SIGKILL);
  expect_failure(launcher, "rank 1 was killed");
  EXPECT_TRUE(std::ranges::none_of(ranks, is_alive));
}

TEST_F(Launch, RanksEndWithAKilledLauncher) {
  const Process launcher(endless);
  launcher.await("step 3/");
  const auto ranks = launcher.children();
  ASSERT_EQ(ranks.size(), 3);
  launcher.signal(SIGKILL);
  EXPECT_NO_THROW(wait_until([&] { return std::ranges::none_of(ranks, is_alive); }));
}

TEST_F(Launch, ASignalToOneRankStopsAll) {
  Process launcher(endless);
  launcher.await("step 3/");
  ::kill(launcher.children().at(2), SIGUSR1);
  const Outcome outcome = launcher.finish();
  EXPECT_EQ(outcome.status, 128 + SIGUSR1);
  EXPECT_THAT(outcome.err, HasSubstr("saved after step"));
}

TEST_F(Launch, ARankThatNeverArrivesIsNamed) {
  Process first(node(0, 3, {"--dist_timeout", "8"}));
  Process third(node(2, 3));
  expect_failure(first, "rank 1 never arrived");
  expect_failure(third, "rank 1 never arrived");
  Process alone(node(1, 2, {"--dist_timeout", "2"}));
  expect_failure(alone, "rank 0 never arrived");
}

TEST_F(Launch, ALostMachineIsNamedOnTheOthers) {
  Process first(node(0, 3, {"--dist_timeout", "8"}));
  const Process second(node(1, 3));
  Process third(node(2, 3));
  first.await("step 3/");
  second.signal(SIGKILL);
  expect_failure(first, "rank 1 died");
  expect_failure(third, "rank 1 died");
}

TEST_F(Launch, ALostFirstMachineIsNamed) {
  const Process first(node(0, 2));
  Process second(node(1, 2));
  first.await("step 3/");
  first.signal(SIGKILL);
  expect_failure(second, "rank 0 at 127.0.0.1");
}

TEST_F(Launch, JoinsFromSlurmsVariablesButNotInABatchScript) {
  const Words job{"SLURM_NTASKS=2", "SLURM_JOB_ID=7", "MASTER_ADDR=127.0.0.1", "MASTER_PORT=" + port};
  EXPECT_THAT(run_well(job + Words{"SLURM_PROCID=0"} + train("script")).err, HasSubstr("global batches of 4"));
  Process second(job + Words{"SLURM_STEP_NUM_TASKS=2", "SLURM_PROCID=1", "SLURM_LOCALID=1"} + train("run"));
  EXPECT_THAT(run_well(job + Words{"SLURM_STEP_NUM_TASKS=2", "SLURM_PROCID=0", "SLURM_LOCALID=0"} + train("run")).err,
              HasSubstr("global batches of 8"));
  const Outcome silent = second.finish();
  EXPECT_EQ(silent.status, 0);
  EXPECT_EQ(silent.out + silent.err, "");
}

TEST_F(Launch, JoinsFromVariablesSetByHand) {
  const Words job{"WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1", "MASTER_PORT=" + port};
  Process second(job + Words{"RANK=1", "LOCAL_RANK=1"} + train("run"));
  EXPECT_THAT(run_well(job + Words{"RANK=0", "LOCAL_RANK=0"} + train("run")).err, HasSubstr("2 ranks"));
  EXPECT_EQ(second.finish().status, 0);
}

TEST_F(Launch, UnderAnotherLauncherTheRunsLogNamesALostRank) {
  const Words job{"WORLD_SIZE=2", "MASTER_ADDR=127.0.0.1", "MASTER_PORT=" + port};
  const Words command = train("run", {"--max_steps", "1000000", "--dist_timeout", "8"});
  Process first(job + Words{"RANK=0", "LOCAL_RANK=0"} + command);
  Process second(job + Words{"RANK=1", "LOCAL_RANK=1"} + command);
  first.await("step 3/");
  second.signal(SIGKILL);
  expect_failure(first, "rank 1");
  EXPECT_THAT(read_file(scratch / "run/train.log"), HasSubstr("error: rank 1"));
}

TEST_F(Launch, ATakenPortIsRefused) {
  const Process first(endless + Words{"--master_port", port});
  first.await("ranks over");
  EXPECT_THAT(refusal(endless + Words{"--master_port", port}), HasSubstr("another --master_port"));
}

}  // namespace
}  // namespace pathvg
