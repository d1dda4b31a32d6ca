#include "pathvg/bench/tasks.h"

#include <limits>
#include <optional>

#include "pathvg/core/prefetcher.h"
#include "pathvg/infer/inference.h"
#include "pathvg/train/learner.h"

namespace pathvg {
namespace {

enum class Samples : uint8_t { plain, augmented };

/// Endless, so that loading goes on beside every call that is timed.
Prefetcher<Batch> endless_batches(const Workload& work, Samples kind, int workers) {
  const ModelSpec& spec = work.model.spec();
  const auto make = [&, kind, collate = Collator(spec.tokenizer, spec.input, work.runtime.floats())](int64_t index) {
    const auto& rows = work.set.split().rows;
    std::vector<Annotation> plain;
    std::vector<Sample> augmented;
    for (int64_t next = index * work.options.batch_size; next < (index + 1) * work.options.batch_size; ++next) {
      if (kind == Samples::plain) plain.push_back(rows[next % rows.size()]);
      if (kind == Samples::augmented) augmented.push_back(work.set.sample(next % rows.size(), next / std::ssize(rows)));
    }
    return collate(kind == Samples::plain ? plain_samples(plain, spec.input.imsize) : augmented);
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

  Batch next() { return only_batch_ ? *only_batch_ : loader_.next(); }

 private:
  Prefetcher<Batch> loader_;
  std::optional<Batch> only_batch_;
};

Measurement measure_loading(const Workload& work) {
  constexpr int batches = 8;
  Prefetcher<Batch> loader = endless_batches(work, Samples::augmented, 1);
  return measure([&] { loader.next(); }, work.runtime, work.repeats, batches);
}

Measurement measure_queries(const Workload& work, int count) {
  const Inference inference(work.model, work.runtime);
  const auto ask = [&] {
    const std::vector rows(count, work.set.split().rows[0]);
    std::ignore = inference.run(inference.collate(plain_samples(rows, inference.spec().input.imsize)), 1);
  };
  return measure(ask, work.runtime, work.repeats);
}

Measurement measure_evaluation(const Workload& work) {
  const Inference inference(work.model, work.runtime);
  BatchSource loader(work, Samples::plain);
  return measure([&] { std::ignore = inference.run(loader.next(), 1); }, work.runtime, work.repeats, work.batches);
}

Measurement measure_training(const Workload& work) {
  TrainOptions options = work.options;
  options.freeze_epochs = 0;
  options.accumulate = 1;
  Learner learner(work.model, options, Schedule(options, options.batch_size, 1), work.runtime, Group());
  BatchSource loader(work, Samples::augmented);
  learner.rehearse(0, loader.next());
  int64_t step = 0;
  return measure([&] { learner.learn(step++, [&] { return loader.next(); }); }, work.runtime, work.repeats,
                 work.batches);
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

}  // namespace pathvg
