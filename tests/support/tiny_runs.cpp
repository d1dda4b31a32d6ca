#include "support/tiny_runs.h"

namespace pathvg {

TinyRuns::TinyRuns() {
  run_well({"pathvg", "synth", "--output_dir", scratch / "data", "--train_images", "8", "--test_images", "3",
            "--image_size", "64"});
}

Words TinyRuns::train(const std::string& name, const Words& flags) const {
  return Words{"pathvg",      "train",          "--config",     source_path("tests/support/tiny.json"),
               "--data_root", scratch / "data", "--output_dir", scratch / name} +
         flags;
}

Words TinyRuns::eval(const std::string& name, const Words& flags) const {
  return Words{"pathvg", "eval", "--checkpoint", best(name), "--device", "cpu", "--threads", "1"} + flags;
}

void TinyRuns::expect_same_run(const std::string& one, const std::string& other) const {
  EXPECT_EQ(read_file(scratch / (one + "/metrics.jsonl")), read_file(scratch / (other + "/metrics.jsonl")));
  EXPECT_TRUE(read_file(last(one)) == read_file(last(other)));
  EXPECT_TRUE(read_file(best(one)) == read_file(best(other)));
  EXPECT_EQ(names_in(scratch / one), names_in(scratch / other));
}

}  // namespace pathvg
