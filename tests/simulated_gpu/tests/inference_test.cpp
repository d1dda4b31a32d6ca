#include <regex>

#include "on_gpus.h"
#include "support/tiny_encoders.h"

namespace pathvg {
namespace {

std::vector<double> numbers_in(const std::string& text) {
  const std::regex number(R"(-?\d+(\.\d+)?(e-?\d+)?)");
  std::vector<double> numbers;
  for (auto match = std::sregex_iterator(text.begin(), text.end(), number); match != std::sregex_iterator(); ++match)
    numbers.push_back(std::stod(match->str()));
  return numbers;
}

void expect_same_numbers(const std::string& text, const std::string& reference) {
  EXPECT_THAT(numbers_in(reference), Not(IsEmpty()));
  EXPECT_THAT(numbers_in(text), testing::Pointwise(testing::DoubleNear(0.011), numbers_in(reference)));
}

class SimulatedInference : public SimulatedGpus, public testing::WithParamInterface<const char*> {};

TEST_P(SimulatedInference, EvaluatesAndPredictsAsTheCpuDoes) {
  run_well(train("run", {"--model", GetParam()}));
  const Words model{"--checkpoint", scratch / "run", "--precision", "fp32", "--threads", "1"};
  const Words evaluate = Words{"pathvg", "eval", "--test_split", "testA"} + model;
  const std::string scores = run_well(evaluate).out;
  expect_same_numbers(on_gpu(1, evaluate).out, scores);
  expect_same_numbers(on_both(evaluate).out, scores);

  const Words predict =
      Words{"pathvg", "predict", "--image", scratch / "data/images/testA_00000.jpg", "--text", "Gland", "--json"} +
      model;
  expect_same_numbers(on_gpu(1, predict).out, run_well(predict).out);
  on_gpu(0, predict + Words{"--precision", "bf16"});
}

INSTANTIATE_TEST_SUITE_P(, SimulatedInference, testing::Values("transcp", "pknet", "dense"),
                         [](const auto& model) { return model.param; });

class SimulatedSlides : public SimulatedGpus {
 protected:
  SimulatedSlides() {
    run_well({"pathvg", "synth", "--slide", slide, "--slide_width", "1024", "--slide_height", "768"});
  }

  std::string slide = scratch / "slide.tif";
};

TEST_F(SimulatedSlides, AreSearchedAsOnTheCpu) {
  run_well(train("run", {"--model", "dense"}));
  const auto search = [&](const std::string& name) {
    return Words{"pathvg",      "search", "--checkpoint", scratch / "run",
                 "--slide",     slide,    "--text",       "Gland",
                 "--tile_size", "256",    "--output_dir", scratch / name,
                 "--precision", "fp32",   "--threads",    "1",
                 "--min_score", "0",      "--top_k",      "5"};
  };
  const auto regions = [&](const std::string& name) {
    return read_json(scratch / (name + "/regions.json"))["regions"].dump();
  };
  run_well(search("on_cpu"));
  on_gpu(1, search("on_gpu"));
  expect_same_numbers(regions("on_gpu"), regions("on_cpu"));
  on_both(search("on_both"));
  expect_same_numbers(regions("on_both"), regions("on_cpu"));
}

TEST_F(SimulatedSlides, AreEmbedded) {
  const std::string encoder = write_tiny_dinov2(scratch / "vit");
  for (const std::string precision : {"fp32", "bf16"}) {
    on_gpu(1, {"pathvg", "embed", "--encoder", encoder, "--slide", slide, "--tile_size", "256", "--precision",
               precision, "--output_dir", scratch / precision});
    EXPECT_TRUE(fs::exists(scratch / (precision + "/slide.h5")));
  }
}

/// These are the tests that compare a real card's kernels, optimiser and vision transformer with the CPU's.
TEST_F(SimulatedGpus, PassTheUnitTestsForACard) {
  const Outcome outcome = simulate({build_path() + "/tests/model_tests", "--gtest_filter=*/cuda"});
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_THAT(outcome.out, Not(HasSubstr("SKIPPED")));
  EXPECT_GT(total("kernels"), 0);
}

}  // namespace
}  // namespace pathvg
