#include "grounding/infer/sharded.h"

#include <nlohmann/json.hpp>

#include <cstring>

#include "base/core/log.h"
#include "base/core/progress.h"
#include "data/splits/knowledge.h"
#include "ml/device/loader.h"
#include "ml/nn/weights.h"
#include "ml/pipeline/training_set.h"

namespace pathvg::infer {
namespace {

constexpr double least_scored_confidence = 0.01;

/// Each rank has filled in its own rows, and afterwards has them all.
void share_boxes(std::vector<std::vector<ScoredBox>>& boxes, const dist::Group& group) {
  std::vector<double> own;  // For each box: its row, its four sides and its score.
  for (size_t row = 0; row < boxes.size(); ++row) {
    for (const auto& [box, score] : std::exchange(boxes[row], {}))
      own.insert(own.end(), {static_cast<double>(row), box.x1, box.y1, box.x2, box.y2, score});
  }
  for (const std::string& bytes :
       group.gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(double)})) {
    std::array<double, 6> values{};
    for (size_t start = 0; start < bytes.size(); start += sizeof values) {
      std::memcpy(values.data(), bytes.data() + start, sizeof values);
      const auto [row, x1, y1, x2, y2, score] = values;
      boxes[static_cast<size_t>(row)].push_back({{x1, y1, x2, y2}, score});
    }
  }
}

}  // namespace

std::shared_ptr<grounding::Model> share_architecture(std::shared_ptr<grounding::Model> model, const dist::Group& group,
                                                     const device::Runtime& runtime) {
  if (group.size() > 1) {
    const std::string metadata =
        group.from_main([&] { return Json(grounding::spec_to_metadata(model->spec())).dump(); });
    const nn::SkipInitialization replaced;
    if (!group.is_main())
      model = grounding::make_model(grounding::spec_from_metadata(Json::parse(metadata).get<tensors::Metadata>()));
  }
  model->to(runtime.device, runtime.dtype);
  return model;
}

std::shared_ptr<grounding::Model> share_model(std::shared_ptr<grounding::Model> model, const dist::Group& group,
                                              const device::Runtime& runtime) {
  model = share_architecture(std::move(model), group, runtime);
  group.broadcast(nn::weights_of(*model));
  return model;
}

std::vector<std::vector<ScoredBox>> predict_split(const Inference& inference, const datasets::Split& split, int count,
                                                  int batch_size, const dist::Group& group,
                                                  const std::function<void()>& between_batches) {
  const int64_t rows = std::ssize(split.rows);
  const int64_t round_size = int64_t{batch_size} * group.size();
  const auto first_row = [&](int64_t round) { return round * round_size + int64_t{batch_size} * group.rank(); };
  const int64_t rounds = (rows + round_size - 1) / round_size;
  const auto load = [&](int64_t round) {
    const auto own =
        std::span(split.rows).subspan(first_row(round), std::min<int64_t>(batch_size, rows - first_row(round)));
    return inference.collate(pipeline::plain_samples(own, inference.spec().input.imsize));
  };
  // In a round, each rank takes one batch. The last round may have no rows left for this rank.
  device::Loader<pipeline::Batch> loader(0, first_row(rounds - 1) < rows ? rounds : rounds - 1, load,
                                         inference.runtime().loader_workers);

  std::vector<std::vector<ScoredBox>> boxes(rows);
  Progress progress({split.name, "rows", rows});
  for (int64_t round = 0; round < rounds; ++round) {
    between_batches();
    if (first_row(round) >= rows) continue;
    for (int64_t row = first_row(round); const Prediction& prediction : inference.run(loader.next(), count)) {
      const auto is_hopeless = [](const ScoredBox& box) { return box.score < least_scored_confidence; };
      boxes[row++].assign(prediction.boxes.begin(),
                          std::find_if(prediction.boxes.begin() + 1, prediction.boxes.end(), is_hopeless));
    }
    progress.update((round + 1) * round_size);
  }
  if (group.size() > 1) share_boxes(boxes, group);
  return boxes;
}

void match_knowledge(datasets::Split& split, const grounding::ModelSpec& spec) {
  if (split.rows.empty() || spec.input.knowledge_segments == 0) return;
  const bool has_knowledge = split.rows_with_knowledge() > 0;
  if (!spec.trained_with_knowledge && has_knowledge)
    log_warning("{} has knowledge, but the model was trained without", split.source);
  if (!spec.trained_with_knowledge) return;
  // As in predict, each row without knowledge gets what the model's glossary has.
  const size_t filled = datasets::fill_knowledge(split, spec.glossary);
  if (!has_knowledge) {
    log_warning("the model was trained with knowledge, but {} has none; {}", split.source,
                filled > 0 ? fmt::format("its glossary gave some to {} of {} rows", filled, split.rows.size())
                           : "add it with jsonl2pth --knowledge_from or pathvg knowledge");
  } else if (filled > 0) {
    log_warning("{}: the model's glossary gave knowledge to {} rows that had none", split.source, filled);
  }
}

}  // namespace pathvg::infer
