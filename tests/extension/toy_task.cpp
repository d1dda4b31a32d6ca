// A whole program for a task that has nothing to do with grounding: learning to add three numbers.

#include <ATen/ATen.h>

#include "base/core/console.h"
#include "base/core/random.h"
#include "command_line.h"
#include "ml/dist/launch.h"
#include "ml/dist/rank_runtime.h"
#include "ml/nn/dropout.h"
#include "ml/nn/linear.h"
#include "ml/train/run.h"

namespace pathvg {
namespace {

struct ToySettings {
  fs::path output_dir;
  double dropout = 0;
  train::TrainOptions train;
  device::RuntimeOptions runtime;
  dist::DistOptions dist;

  void declare(OptionSet& set) {
    set.add("output_dir", &output_dir, "The run's folder").incidental();
    set.add("dropout", &dropout, "The dropout rate of the input");
    train.declare(set);
    runtime.declare(set);
    dist.declare(set);
  }
};

class AddingTask final : public train::Task {
 public:
  explicit AddingTask(const ToySettings& settings) : rate_(settings.train.lr), dropout_(settings.dropout) {}

  [[nodiscard]] torch::nn::Module& model() const override { return *layer_; }
  [[nodiscard]] tensors::Metadata describe_model() const override { return {{"toy", "adding"}}; }
  [[nodiscard]] std::vector<train::ParameterGroup> parameter_groups() const override {
    return {{layer_->named_parameters().pairs(), rate_}};
  }
  [[nodiscard]] size_t row_count() const override { return 64; }
  [[nodiscard]] std::string fingerprint() const override { return "sums"; }
  [[nodiscard]] std::string describe_rows(std::span<const size_t> /*rows*/) const override { return "generated"; }
  [[nodiscard]] std::vector<std::string> loss_names() const override { return {"squared_error", "error"}; }

  [[nodiscard]] train::LoadedBatch load(std::span<const size_t> rows, int64_t epoch) const override {
    std::vector<float> numbers;
    for (const size_t row : rows) {
      Random random(0, Stream::augmentation, epoch, row);
      for (int i = 0; i < 3; ++i) numbers.push_back(static_cast<float>(random.uniform(-1, 1)));
    }
    return [this, inputs = at::tensor(numbers).view({-1, 3})] {
      const Tensor errors = layer_->forward(nn::drop_out(inputs, dropout_)) - inputs.sum(1, true);
      return std::vector{errors.square().mean(), errors.abs().mean()};
    };
  }

  [[nodiscard]] std::optional<train::Validation> validate(
      const std::function<void()>& /*between_batches*/) const override {
    const auto error = (layer_->weight() - 1).abs().max().item<double>();
    return train::Validation{
        .score = {1 / (1 + error), 0}, .metrics = {{"weight_error", error}}, .summary = "validated"};
  }

 private:
  std::shared_ptr<nn::LinearImpl> layer_ = std::make_shared<nn::LinearImpl>(3, 1);
  double rate_;
  double dropout_;
};

Json run_toy_task(const Call& call) {
  auto settings = settings_from<ToySettings>(call.flags);
  dist::run_ranks(settings.dist, [&](const dist::Group& group) {
    LogFile log(console());
    const ObserverScope observing(log);
    const device::Runtime runtime = dist::choose_rank_runtime(settings.runtime, group);
    train::Run run(settings.output_dir, settings, group);
    device::seed_device(at::kCPU, settings.train.seed);
    const AddingTask task(settings);
    Json config = OptionSet(settings).values();
    config.erase("output_dir");
    run.train({.task = task, .options = settings.train, .runtime = runtime, .config = config}, log);
  });
  return {};
}

}  // namespace
}  // namespace pathvg

int main(int argc, char** argv) {
  const pathvg::Command command{"toy_task",          "Learn to add", "", "", pathvg::declared<pathvg::ToySettings>(),
                                pathvg::run_toy_task};
  return pathvg::run_program({command.name, command.summary, {{"", {command}}}}, argc, argv);
}
