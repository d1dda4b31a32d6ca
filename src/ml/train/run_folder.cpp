#include "ml/train/run_folder.h"

#include <torch/version.h>

#include <thread>

#include "base/core/config.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/journal.h"
#include "base/core/progress.h"
#include "base/core/strings.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/tensors/pth.h"
#include "ml/tensors/raw_bytes.h"
#include "pathvg/core/version.h"

namespace pathvg::train {
namespace {

constexpr const char* state_key = "pathvg.training";
constexpr const char* optimizer_prefix = "training.optimizer.";
constexpr const char* metrics_tensor = "training.metrics";

/// Whether the text of metrics.jsonl agrees with what was saved, and has nothing after that but later steps.
bool holds_only_metrics(std::string_view text, std::string_view saved) {
  const size_t shared = std::min(text.size(), saved.size());
  return text.substr(0, shared) == saved.substr(0, shared) &&
         std::ranges::all_of(split(text.substr(shared), '\n'), [](const std::string& line) {
           // A crash can cut the last line short, or fill it with zero bytes.
           return line.empty() || line[0] == '{' || line[0] == '\0';
         });
}

}  // namespace

SavedTraining SavedTraining::read(const fs::path& path) {
  const tensors::Safetensors contents = tensors::is_pth_file(path) ? tensors::Safetensors() : nn::read_checkpoint(path);
  return within(path.string(), [&] {
    if (!contents.metadata.contains(state_key) || !contents.tensors.contains(metrics_tensor))
      refuse(
          "holds weights only; resume from checkpoint_last.safetensors, or start a new run from these with "
          "--init_from");
    return SavedTraining{.state = TrainingState::from_text(contents.metadata.at(state_key)),
                         .weights = nn::stored_weights(contents),
                         .optimizer = tensors::take_prefixed(contents.tensors, optimizer_prefix),
                         .metrics = std::string(tensors::bytes_of(contents.tensors.at(metrics_tensor))),
                         .config = nn::stored_config(contents)};
  });
}

fs::path RunFolder::last_path() const { return folder_ / nn::last_checkpoint_name; }

fs::path RunFolder::best_path() const { return folder_ / nn::best_checkpoint_name; }

RunFolder::RunFolder(fs::path folder) : folder_(std::move(folder)) {
  if (fs::exists(log_path())) lock();
}

void RunFolder::lock() {
  lock_.emplace(log_path());
  // A process that was just killed takes a moment to release its lock.
  for (const Stopwatch waited; !lock_->try_lock(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    if (waited.seconds() > 5)
      refuse("{}: another process is training there; wait for it, or choose another --output_dir", folder_.string());
  }
}

void RunFolder::keep_edited_config(Json saved) const {
  if (!fs::exists(config_path())) return;
  const std::string text = read_file(config_path());
  Json settings = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (settings.is_object() && settings.dump(2) + "\n" == text) {
    settings.erase("config_version");
    settings = with_present_keys(std::move(settings));
    for (Json* one : {&settings, &saved}) {
      if (one->contains("record")) one->erase("record");
    }
    if (saved.is_null() || settings == saved) return;
  }
  const fs::path kept = folder_ / fmt::format("edited-{:.8}.json", sha256(text));
  if (!fs::exists(kept)) write_file(kept, text);
  log_info("config.json differs from the saved run's settings, and is kept as {}", kept.string());
}

void RunFolder::open(Json config, std::string metrics) {
  config_ = std::move(config);
  metrics_ = std::move(metrics);
  make_folder(folder_);
  if (!lock_) {
    lock();
    if (fs::exists(config_path()) && !fs::is_empty(log_path()))
      refuse("{}: another process has trained there meanwhile", folder_.string());
  }
  if (fs::exists(metrics_path()) && !holds_only_metrics(read_file(metrics_path()), metrics_))
    refuse("{}: has been changed since the run wrote it; move it away, and the run writes it anew",
           metrics_path().string());
  AtomicFile::remove_leftovers(folder_);
  events_.emplace(folder_ / "events.out.tfevents.0.pathvg", this->metrics());
  write_config(config_path(), config_, {{"pathvg", version()}, {"libtorch", TORCH_VERSION}});
  write_file(metrics_path(), metrics_);
}

void RunFolder::add_metrics(const Json& row) {
  metrics_ += json_line(row);
  JournalWriter(metrics_path()).add(row);
  if (events_) events_->add(row);
}

std::vector<Json> RunFolder::metrics() const {
  std::vector<Json> rows;
  for (const std::string& line : split(trim(metrics_), '\n')) rows.push_back(parse_json(line));
  return rows;
}

void RunFolder::save_best(const Task& task) const {
  tensors::write_safetensors(best_path(), nn::checkpoint_contents(task.model(), task.describe_model(), config_));
}

void RunFolder::save_last(const Task& task, const TrainingState& state, const TensorMap& optimizer) const {
  tensors::Safetensors contents = nn::checkpoint_contents(task.model(), task.describe_model(), config_);
  contents.metadata[state_key] = state.to_text();
  tensors::add_prefixed(contents.tensors, optimizer_prefix, optimizer);
  const Tensor metrics = at::empty({std::ssize(metrics_)}, at::kByte);
  contents.tensors[metrics_tensor] = metrics;
  std::ranges::copy(metrics_, static_cast<char*>(metrics.data_ptr()));
  tensors::write_safetensors(last_path(), contents);
}

}  // namespace pathvg::train
