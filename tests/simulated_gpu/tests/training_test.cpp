#include "ml/tensors/safetensors.h"
#include "on_gpus.h"
#include "support/tiny_encoders.h"

namespace pathvg {
namespace {

/// The weights and Adam's state, bit for bit. The log of metrics is left out, since a run adds a row where it ends.
void expect_same_tensors(const std::string& one, const std::string& other) {
  const TensorMap others = tensors::read_safetensors(other).tensors;
  for (const auto& [name, tensor] : tensors::read_safetensors(one).tensors)
    EXPECT_TRUE(name == "training.metrics" || tensor.equal(others.at(name))) << name;
}

class SimulatedTraining : public SimulatedGpus, public testing::WithParamInterface<const char*> {
 protected:
  [[nodiscard]] Words train_model(const std::string& name, const Words& flags) const {
    return train(name, Words{"--model", GetParam()} + flags);
  }

  /// Trains for two steps and for five, neither of which logs or validates on the way. `launch` runs a command.
  void expect_no_waits(const std::string& precision, const std::function<void(const Words&)>& launch) {
    const auto after = [&](const std::string& steps) {
      launch(train_model(precision + steps, {"--precision", precision, "--max_steps", steps, "--batch_size", "2",
                                             "--log_every", "100", "--freeze_epochs", "0", "--val_split", "none"}));
      return std::array{total("kernels"), total("waits"), total("blocking_uploads")};
    };
    const auto [kernels, waits, blocking_uploads] = after("2");
    EXPECT_THAT(after("5"), ElementsAre(testing::Gt(kernels), waits, blocking_uploads)) << precision;
  }
};

TEST_P(SimulatedTraining, NeverWaitsForTheDeviceBetweenLoggedSteps) {
  for (const char* precision : {"fp32", "bf16"})
    expect_no_waits(precision, [&](const Words& command) { on_gpu(0, command); });
}

TEST_P(SimulatedTraining, NeverWaitsOnTwoRanksEither) {
  expect_no_waits("bf16", [&](const Words& command) { on_both(command); });
}

/// The simulation adds numbers in a fixed order, so the result is that of the unbroken run, dropout included.
TEST_P(SimulatedTraining, ResumesExactlyOnGpu1AndLeavesGpu0Alone) {
  on_gpu(1, train_model("unbroken", {}));
  on_gpu(1, train_model("resumed", {"--max_steps", "2"}));
  on_gpu(1, {"pathvg", "train", "--resume", scratch / "resumed", "--max_steps", "4"});
  expect_same_tensors(last("unbroken"), last("resumed"));
}

/// The backbone thaws on the way. TransCP's prototypes are frozen, since they move after each pass, and one rank makes
/// two passes.
TEST_P(SimulatedTraining, LearnsOnTwoRanksWhatOneLearnsByAccumulating) {
  const Words flags{"--max_steps", "6", "--freeze_prototypes"};
  on_both(train_model("ranks", flags));
  on_gpu(0, train_model("alone", flags + Words{"--accumulate", "2"}));
  expect_same_tensors(last("ranks"), last("alone"));
}

TEST_F(SimulatedGpus, TrainAnObjectsModelWithoutWaitingAndSearchWithIt) {
  run_well({"pathvg", "synth", "--outlines", "--output_dir", scratch / "cells", "--train_images", "2", "--test_images",
            "2", "--image_size", "96"});
  const auto training = [&](const std::string& name, const std::string& steps) {
    return Words{"pathvg",       "train",
                 "--config",     source_path("tests/support/tiny_objects.json"),
                 "--data_root",  scratch / "cells",
                 "--output_dir", scratch / name,
                 "--max_steps",  steps,
                 "--precision",  "bf16",
                 "--log_every",  "100"};
  };
  const auto after = [&](const std::string& steps) {
    on_both(training(steps, steps));
    return std::array{total("kernels"), total("waits"), total("blocking_uploads")};
  };
  const auto [kernels, waits, blocking_uploads] = after("2");
  EXPECT_THAT(after("5"), ElementsAre(testing::Gt(kernels), waits, blocking_uploads));
  on_gpu(1, training("run", "3"));
  on_both({"pathvg", "eval", "--checkpoint", scratch / "run"});
  on_gpu(1, {"pathvg", "search", "--checkpoint", scratch / "run", "--slide", scratch / "cells/images/val_00000.jpg",
             "--mpp", "0.5", "--output_dir", scratch / "found"});
}

INSTANTIATE_TEST_SUITE_P(, SimulatedTraining, testing::Values("transcp", "pknet", "dense"),
                         [](const auto& model) { return model.param; });

TEST_F(SimulatedGpus, ResumeTwoRanksThatAccumulateInBfloat16) {
  const Words flags{"--precision", "bf16", "--accumulate", "2", "--batch_size", "2"};
  on_both(train("unbroken", flags));
  on_both(train("resumed", flags + Words{"--max_steps", "2"}));
  on_both(train("resumed", flags));
  expect_same_tensors(last("unbroken"), last("resumed"));
}

TEST_F(SimulatedGpus, TrainADetectorOverAVisionTransformer) {
  on_gpu(0, train("run", {"--model", "dense", "--exhaustive", "--backbone", write_tiny_dinov2(scratch / "vit"),
                          "--trained_blocks", "1", "--precision", "bf16"}));
}

TEST_F(SimulatedGpus, UseTf32InThePublishedRecipeAndNotInFp32) {
  const std::string published = read_json(source_path("configs/TransCP_R50_pathology2.json"))["precision"];
  on_gpu(0, train("published", {"--precision", published, "--max_steps", "1"}));
  EXPECT_GT(total("tf32_products"), 0);
  EXPECT_EQ(total("ieee_products"), 0);
  on_gpu(0, train("exact", {"--max_steps", "1"}));
  EXPECT_EQ(total("tf32_products"), 0);
  EXPECT_GT(total("ieee_products"), 0);
}

TEST_F(SimulatedGpus, RefuseABatchThatDoesNotFit) {
  const Outcome outcome =
      simulate(Words{"SIMULATED_GPU_BYTES=2000000"} + train("run", {"--device", "cuda", "--batch_size", "32"}));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("does not fit in the memory of cuda:0"));
}

}  // namespace
}  // namespace pathvg
