#include "pathvg/infer/sharded.h"

#include <nlohmann/json.hpp>
#include <sched.h>

#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/knowledge.h"
#include "pathvg/core/prefetcher.h"
#include "pathvg/pipeline/training_set.h"
#include "pathvg/device/allocator.h"
#include "pathvg/nn/weights.h"

namespace pathvg {

namespace {

/// The cores that this process may run on, as bytes to compare.
std::string allowed_cores() {
  cpu_set_t cores{};
  ::sched_getaffinity(0, sizeof cores, &cores);
  return {reinterpret_cast<const char*>(&cores), sizeof cores};
}

LocalRank local_rank_of(const Group& group) {
  const int with_same_gpus = group.count_on_machine(environment("CUDA_VISIBLE_DEVICES"));
  // srun may hide GPUs through cgroups, and then each task calls its own GPU number 0.
  return {.index = group.local_rank(),
          .count = group.local_size(),
          .sees_same_gpus = with_same_gpus > 1 && !group.started_by_srun(),
          .sharing_cores = group.count_on_machine(allowed_cores())};
}

}  // namespace

Runtime start_rank(const RuntimeOptions& hardware, const Group& group) {
  use_block_allocator();
  const Runtime runtime = start_runtime(hardware, local_rank_of(group));
  group.use_device(runtime.device);
  return runtime;
}

std::shared_ptr<Model> share_model(std::shared_ptr<Model> model, const Group& group, const Runtime& runtime) {
  if (group.size() > 1) {
    const std::string metadata = group.from_main([&] { return Json(spec_to_metadata(model->spec())).dump(); });
    if (!group.is_main()) model = make_model(spec_from_metadata(Json::parse(metadata).get<Metadata>()));
  }
  model->to(runtime.device, runtime.dtype);
  group.broadcast(weights_of(*model));
  return model;
}

std::vector<ScoredBox> predict_split(const Inference& inference, const Split& split, int batch_size, const Group& group,
                                     const std::function<void()>& between_batches) {
  const int64_t rows = std::ssize(split.rows);
  const int64_t round_size = int64_t{batch_size} * group.size();
  const auto first_row = [&](int64_t round) { return round * round_size + int64_t{batch_size} * group.rank(); };
  const int64_t rounds = (rows + round_size - 1) / round_size;
  const auto load = [&](int64_t round) {
    const auto own =
        std::span(split.rows).subspan(first_row(round), std::min<int64_t>(batch_size, rows - first_row(round)));
    return inference.collate(plain_samples(own, inference.spec().input.imsize));
  };
  Prefetcher<Batch> loader(0, first_row(rounds - 1) < rows ? rounds : rounds - 1, load,
                           inference.runtime().loader_workers);

  // Each rank fills in its own rows, so that a sum gathers them.
  const Tensor results = at::zeros({rows, 5}, at::kDouble);
  auto values = results.accessor<double, 2>();
  Progress progress({split.name, "rows", rows});
  for (int64_t round = 0; round < rounds; ++round) {
    between_batches();
    if (first_row(round) >= rows) continue;
    for (int64_t row = first_row(round); const Prediction& prediction : inference.run(loader.next(), 1)) {
      const auto& [box, score] = prediction.boxes[0];
      std::ranges::copy(std::array{box.x1, box.y1, box.x2, box.y2, score}, values[row++].data());
    }
    progress.update((round + 1) * round_size);
  }
  group.sum(results);

  std::vector<ScoredBox> boxes;
  boxes.reserve(rows);
  for (int64_t row = 0; row < rows; ++row)
    boxes.push_back({{values[row][0], values[row][1], values[row][2], values[row][3]}, values[row][4]});
  return boxes;
}

void match_knowledge(Split& split, const ModelSpec& spec) {
  if (split.rows.empty() || spec.input.knowledge_segments == 0) return;
  const bool has_knowledge = split.rows_with_knowledge() > 0;
  if (!spec.trained_with_knowledge && has_knowledge)
    logger().warn("{} has knowledge, but the model was trained without", split.source);
  if (spec.trained_with_knowledge && !has_knowledge) {
    const size_t filled = fill_knowledge(split, spec.glossary);
    logger().warn("the model was trained with knowledge, but {} has none; {}", split.source,
                  filled > 0 ? fmt::format("its glossary gave some to {} of {} rows", filled, split.rows.size())
                             : "add it with jsonl2pth --knowledge_from or pathvg knowledge");
  }
}

}  // namespace pathvg
