#pragma once

#include <string>
#include <vector>

#include "apps/bench/operators.h"
#include "commands/train.h"

namespace pathvg::commands {

struct BenchSettings {
  fs::path config;  ///< resolve_bench_settings reads this into `recipe`.
  fs::path checkpoint;
  fs::path vocab;
  fs::path data_root;
  std::string tasks = "load,query,query10,eval,train";
  int batch_size = 4;
  int repeats = 5;
  int batches = 1;
  bool loading = true;
  bool random_weights = false;
  bool profile = false;  ///< For the command line's printing, like the next.
  bool json = false;
  device::RuntimeOptions runtime;
  TrainSettings recipe;  ///< The model, its augmentation and its optimiser.

  void declare(OptionSet& set);
};

struct TaskFigures {
  std::string name;
  double rows_per_second = 0;
  double seconds = 0;  ///< Of one batch or query.
  double gflop_per_row = 0;
  double share = 0;  ///< Of the rate of a large convolution.
  double peak_mb = 0;
  std::vector<bench::OperatorCost> operators;
};

struct BenchResult {
  double convolution_gflops = 0;
  std::vector<TaskFigures> tasks = {};

  [[nodiscard]] Json to_json() const;
};

BenchSettings resolve_bench_settings(const Json& flags);

/// Times the product's ordinary paths on this machine. `on_task` gets the result so far after each task.
BenchResult run_benchmarks(const BenchSettings& settings, Observer& observer,
                           const std::function<void(const BenchResult&)>& on_task = {});

}  // namespace pathvg::commands
