#include "support/files.h"
#include "support/process.h"

namespace pathvg {
namespace {

/// Runs the script on the CPU, without the PyTorch baseline, which an oracle covers.
Outcome gpu_check(const std::string& build_folder, const Scratch& output) {
  return Process({"PATHVG_BUILD_DIR=" + build_folder, "PYTHON=false", source_path("scripts/gpu_check.sh"), "--device",
                  "cpu", "--no_build", "--minutes", "14", "--output_dir", output.path()})
      .finish(/*patience_seconds=*/860);
}

TEST(GpuCheck, PassesOnTheCpu) {
  const Scratch output;
  const Outcome outcome = gpu_check(build_path(), output);
  EXPECT_EQ(outcome.status, 0) << outcome.out << read_file(output / "gpu_check.log");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("2 ranks over Gloo"), HasSubstr("Rows a second"), HasSubstr("with advice")));
}

TEST(GpuCheck, GoesOnPastFailuresAndReportsThem) {
  const Scratch broken;
  fs::permissions(broken.write("bin/pathvg", "#!/bin/sh\necho it broke\nexit 1\n"), fs::perms::owner_all);
  const Outcome outcome = gpu_check(broken.path(), broken);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(testing::ContainsRegex("Draw the data +FAILED +[0-9]+ +it broke"),
                    testing::ContainsRegex("Time pathvg, without loading +FAILED"), Not(HasSubstr(" ok "))));
}

}  // namespace
}  // namespace pathvg
