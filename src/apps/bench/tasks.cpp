#include "apps/bench/tasks.h"

#include <limits>
#include <optional>

#include "grounding/infer/inference.h"
#include "grounding/task/grounding_task.h"
#include "ml/device/loader.h"
#include "ml/train/learner.h"

namespace pathvg::bench {
namespace {

enum class Samples : uint8_t { plain, augmented };

/// The loader never ends, so that its threads keep working during every call that is timed.
device::Loader<pipeline::Batch> endless_batches(const Workload& work, Samples kind, int workers) {
  const grounding::ModelSpec& spec = work.model.spec();
  const auto make = [&, kind, collate = spec.collator(work.runtime.floats())](int64_t index) {
    const auto& rows = work.set.split().rows;
    std::vector<datasets::Annotation> plain;
    std::vector<pipeline::Sample> augmented;
    for (int64_t next = index * work.options.batch_size; next < (index + 1) * work.options.batch_size; ++next) {
      if (kind == Samples::plain) plain.push_back(rows[next % rows.size()]);
      if (kind == Samples::augmented)
        pipeline::append_each_text(work.set.sample(next % rows.size(), next / std::ssize(rows)), augmented);
    }
    return collate(kind == Samples::plain ? pipeline::plain_samples(plain, spec.input.imsize) : augmented);
  };
  return {0, std::numeric_limits<int64_t>::max(), make, workers};
}

/// The batches of evaluation or training: loaded beside the work, or the first one over and over.
class BatchSource {
 public:
  BatchSource(const Workload& work, Samples kind)
      : loader_(endless_batches(work, kind, work.loading ? work.runtime.loader_workers : 0)) {
    if (!work.loading) only_batch_ = loader_.next();
  }

  pipeline::Batch next() { return only_batch_ ? *only_batch_ : loader_.next(); }

 private:
  device::Loader<pipeline::Batch> loader_;
  std::optional<pipeline::Batch> only_batch_;
};

Measurement measure_loading(const Workload& work) {
  constexpr int batches = 8;
  device::Loader<pipeline::Batch> loader = endless_batches(work, Samples::augmented, 1);
  return measure([&] { loader.next(); }, work.runtime, work.repeats, batches);
}

Measurement measure_queries(const Workload& work, int count) {
  const infer::Inference inference(work.model, work.runtime);
  const auto ask = [&] {
    const std::vector rows(count, work.set.split().rows[0]);
    std::ignore = inference.run(inference.collate(pipeline::plain_samples(rows, inference.spec().input.imsize)), 1);
  };
  return measure(ask, work.runtime, work.repeats);
}

Measurement measure_evaluation(const Workload& work) {
  const infer::Inference inference(work.model, work.runtime);
  BatchSource loader(work, Samples::plain);
  return measure([&] { std::ignore = inference.run(loader.next(), 1); }, work.runtime, work.repeats, work.batches);
}

Measurement measure_training(const Workload& work) {
  train::TrainOptions options = work.options;
  options.freeze_epochs = 0;
  options.accumulate = 1;
  const datasets::Split no_validation;
  const tasks::GroundingTask task({.model = work.model,
                                   .set = work.set,
                                   .validation = no_validation,
                                   .options = work.grounding,
                                   .head_rate = options.lr,
                                   .runtime = work.runtime,
                                   .group = dist::Group()});
  train::Learner learner(task, options, train::Schedule(options, options.batch_size, 1), work.runtime, dist::Group());
  BatchSource loader(work, Samples::augmented);
  const auto next_batch = [&]() -> train::LoadedBatch {
    return [&task, batch = loader.next()] { return task.losses(batch); };
  };
  learner.warm_up(0, next_batch());
  int64_t step = 0;
  return measure([&] { learner.learn(step++, next_batch); }, work.runtime, work.repeats, work.batches);
}

}  // namespace

std::vector<BenchTask> bench_tasks(const Workload& workload) {
  const int batch = workload.options.batch_size;
  return {{"load", batch, [&] { return measure_loading(workload); }},
          {"query", 1, [&] { return measure_queries(workload, 1); }},
          {"query10", 10, [&] { return measure_queries(workload, 10); }},
          {"eval", batch, [&] { return measure_evaluation(workload); }},
          {"train", batch, [&] { return measure_training(workload); }}};
}

}  // namespace pathvg::bench
