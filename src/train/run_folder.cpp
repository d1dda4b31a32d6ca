#include "pathvg/train/run_folder.h"

#include <torch/version.h>

#include <fstream>
#include <thread>

#include "pathvg/core/config.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/version.h"
#include "pathvg/tensors/mapped_file.h"

namespace pathvg {
namespace {

constexpr const char* state_key = "pathvg.training";
constexpr const char* optimizer_prefix = "training.optimizer.";
constexpr const char* metrics_tensor = "training.metrics";

}  // namespace

SavedTraining SavedTraining::read(const Checkpoint& checkpoint) {
  const auto& [tensors, metadata] = checkpoint.contents();
  return within(checkpoint.path().string(), [&] {
    if (!metadata.contains(state_key) || !tensors.contains(metrics_tensor)) {
      refuse(
          "holds weights only; resume from checkpoint_last.safetensors, or start a new run from these with "
          "--init_from");
    }
    return SavedTraining{TrainingState::from_text(metadata.at(state_key)), take_prefixed(tensors, optimizer_prefix),
                         std::string(bytes_of(tensors.at(metrics_tensor)))};
  });
}

RunFolder::RunFolder(fs::path folder) : folder_(std::move(folder)) {
  if (fs::exists(folder_ / "train.log")) lock();
}

void RunFolder::lock() {
  lock_.emplace(folder_ / "train.log");
  // A process that was just killed takes a moment to let go.
  for (const Stopwatch waited; !lock_->try_lock(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    if (waited.seconds() > 5)
      refuse("{}: another process is training there; wait for it, or choose another --output_dir", folder_.string());
  }
}

void RunFolder::open(Json config, std::string metrics) {
  config_ = std::move(config);
  metrics_ = std::move(metrics);
  make_folder(folder_);
  if (!lock_) {
    lock();
    if (fs::exists(config_path()) && !fs::is_empty(folder_ / "train.log"))
      refuse("{}: another process has trained there meanwhile", folder_.string());
  }
  AtomicFile::remove_leftovers(folder_);
  log_to_file(folder_ / "train.log");
  write_config(config_path(), config_, {{"pathvg", version()}, {"libtorch", TORCH_VERSION}});
  write_file(metrics_path(), metrics_);
}

void RunFolder::add_metrics(const Json& row) {
  const std::string line = json_line(row);
  metrics_ += line;
  const fs::path path = metrics_path();
  if (!(std::ofstream(path, std::ios::app) << line << std::flush))
    fail("{}: cannot write: {}", path.string(), std::system_category().message(errno));
}

void RunFolder::save_best(const Model& model) const {
  write_safetensors(best_path(), checkpoint_contents(model, config_));
}

void RunFolder::save_last(const Model& model, const TrainingState& state, const TensorMap& tensors) const {
  Safetensors contents = checkpoint_contents(model, config_);
  contents.metadata[state_key] = state.to_text();
  add_prefixed(contents.tensors, optimizer_prefix, tensors);
  const Tensor metrics = contents.tensors[metrics_tensor] = at::empty({std::ssize(metrics_)}, at::kByte);
  std::ranges::copy(metrics_, static_cast<char*>(metrics.data_ptr()));
  write_safetensors(last_path(), contents);
}

}  // namespace pathvg
