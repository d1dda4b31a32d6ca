#pragma once

#include "support/tiny_runs.h"

namespace pathvg {

/// Runs the unchanged programs on two simulated GPUs.
class SimulatedGpus : public TinyRuns {
 protected:
  /// Afterwards `processes` holds, for each process that started CUDA, what each of the two devices did.
  Outcome simulate(const Words& command) {
    const std::string report = scratch.write("report.jsonl", "");
    Outcome outcome = run(Words{"LD_PRELOAD=" SIMULATED_GPU_LIBRARY, "SIMULATED_GPU_REPORT=" + report} + command);
    processes.clear();
    for (const Json& row : read_rows(report)) processes.push_back(row["gpus"]);
    return outcome;
  }

  /// The command must succeed, launch kernels on that GPU, and not even open a context on the other.
  Outcome on_gpu(int gpu, const Words& command) {
    Outcome outcome = simulate(command + Words{"--device", gpu == 0 ? "cuda" : "cuda:1"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(gpus_of_processes(), ElementsAre(gpu));
    return outcome;
  }

  /// Two ranks must succeed, each on its own GPU alone.
  Outcome on_both(const Words& command) {
    Outcome outcome = simulate(command + Words{"--device", "cuda", "--nproc_per_node", "2"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(gpus_of_processes(), testing::UnorderedElementsAre(0, 1));
    return outcome;
  }

  /// Of the last command, over all processes and devices.
  [[nodiscard]] int64_t total(const std::string& figure) const {
    int64_t sum = 0;
    for (const Json& gpus : processes) sum += gpus[0][figure].get<int64_t>() + gpus[1][figure].get<int64_t>();
    return sum;
  }

  std::vector<Json> processes;

 private:
  /// The one GPU on which each process worked, or -1 if it touched both. The launcher touches none.
  [[nodiscard]] std::vector<int> gpus_of_processes() const {
    std::vector<int> used;
    for (const Json& gpus : processes) {
      for (const int gpu : {0, 1}) {
        if (gpus[gpu]["has_context"] == false) continue;
        used.push_back(gpus[gpu]["kernels"] > 0 && gpus[1 - gpu]["has_context"] == false ? gpu : -1);
      }
    }
    return used;
  }
};

}  // namespace pathvg
