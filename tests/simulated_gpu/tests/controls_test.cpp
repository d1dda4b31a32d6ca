// The other tests here mean something only if the simulation does catch mistakes.
#include <csignal>

#include "on_gpus.h"

namespace pathvg {
namespace {

TEST_F(SimulatedGpus, RefuseWhatACardRefuses) {
  const std::map<std::string, std::string> messages{{"host_and_gpu", "on the same device"},
                                                    {"two_gpus", "got cuda:0 and cuda:1"},
                                                    {"cpu_operator", "from the 'CUDA' backend"},
                                                    {"mixed_norm", "weights of its input's type"},
                                                    {"adam_layout", "same dtype, device, and layout"},
                                                    {"late_fork", "before a fork"}};
  for (const auto& [mistake, message] : messages) {
    const Outcome outcome = simulate({"gpu_mistakes", mistake});
    EXPECT_EQ(outcome.status, 1) << mistake;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(simulate({"prlimit", "--core=0", "gpu_mistakes", "read_pointer"}).status, -SIGSEGV);
}

TEST_F(SimulatedGpus, CountWaitsUploadsAndContexts) {
  ASSERT_EQ(simulate({"gpu_mistakes", "wait"}).status, 0);
  EXPECT_EQ(total("waits"), 1);
  EXPECT_EQ(total("blocking_uploads"), 1);
  EXPECT_EQ(total("uploaded_bytes"), 16);
  ASSERT_EQ(simulate({"gpu_mistakes", "pin_on_gpu_0"}).status, 0);
  EXPECT_EQ(processes.at(0)[0]["has_context"], true);
  EXPECT_EQ(processes.at(0)[1]["has_context"], false);
}

TEST_F(SimulatedGpus, FailAModelThatLeavesATensorOnTheCpu) {
  const auto with_backbone = [&](const std::string& backbone, const std::string& name) {
    Words command = train(name, {"--backbone", backbone, "--max_steps", "1"});
    command[0] = "pathvg_with_toy_backbone";
    return command;
  };
  on_gpu(0, with_backbone("toy", "right"));
  run_well(with_backbone("toy_with_cpu_tensor", "on_cpu"));
  const Outcome outcome = simulate(with_backbone("toy_with_cpu_tensor", "on_gpu") + Words{"--device", "cuda"});
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("on the same device"));
}

}  // namespace
}  // namespace pathvg
