#include "grounding/task/grounding_task.h"

#include <fmt/ranges.h>

#include <map>

#include "base/core/log.h"
#include "data/metrics/detection.h"
#include "data/metrics/metrics.h"
#include "grounding/infer/sharded.h"
#include "ml/device/autocast.h"
#include "ml/encoders/backbone.h"

namespace pathvg::tasks {

GroundingTask::GroundingTask(Parts parts)
    : parts_(std::move(parts)), collator_(parts_.model.spec().collator(parts_.runtime.floats())) {
  parts_.model.set_averaging(
      {parts_.options.freeze_prototypes, [ranks = parts_.group](Tensor& tensor) { ranks.sum(tensor); }});
  parts_.model.backbone().set_training({parts_.options.trained_blocks, parts_.options.aug_features});
  if (parts_.options.trained_blocks == 0 || parts_.options.lr_backbone == 0) cache_features_if_few();
}

void GroundingTask::cache_features_if_few() const {
  encoders::Backbone& backbone = parts_.model.backbone();
  const int64_t bytes_per_image = backbone.cached_bytes_per_image(parts_.model.spec().input.imsize);
  const std::optional<size_t> canvases = parts_.set.distinct_canvases();
  if (bytes_per_image == 0) return;
  if (!canvases) {
    log_info("the augmentation does more than flip and turn, so the encoder's features are not kept");
    return;
  }
  const size_t images = *canvases + datasets::SplitIndex(parts_.validation).rows_of_image.size();
  const double gigabytes = static_cast<double>(images * bytes_per_image) / 1e9;
  if (gigabytes > parts_.options.feature_cache_gb) {
    log_info("the encoder's features would take {:.1f} GB, so they are not kept; --feature_cache_gb sets the limit",
             gigabytes);
    return;
  }
  log_info("keeping the features of {} views in {:.1f} GB; the first steps compute them, and are slower", images,
           gigabytes);
  backbone.cache_features(parts_.options.feature_cache_gb * 1e9);
}

std::vector<train::ParameterGroup> GroundingTask::parameter_groups() const {
  const GroundingOptions& options = parts_.options;
  const auto group_at = [](double rate) { return train::ParameterGroup{.parameters = {}, .rate = rate}; };
  std::map<grounding::ModelPart, train::ParameterGroup> by_part{
      {grounding::ModelPart::backbone, group_at(options.lr_backbone)},
      {grounding::ModelPart::visual_encoder, group_at(options.lr_vis_enc)},
      {grounding::ModelPart::text_encoder, group_at(options.lr_bert)},
      {grounding::ModelPart::phrase, group_at(options.freeze_phrase ? 0 : parts_.head_rate)},
      {grounding::ModelPart::head, group_at(parts_.head_rate)},
      {grounding::ModelPart::dense_head, group_at(options.lr_head_factor * parts_.head_rate)}};
  by_part[grounding::ModelPart::backbone].starts_frozen = true;
  for (const auto& item : parts_.model.named_parameters())
    by_part[parts_.model.part_of(item.key())].parameters.emplace_back(item.key(), item.value());
  std::vector<train::ParameterGroup> groups;
  for (auto& [part, group] : by_part) groups.push_back(std::move(group));
  return groups;
}

std::string GroundingTask::fingerprint() const {
  return datasets::fingerprint(parts_.set.split()) + "/" + datasets::fingerprint(parts_.validation);
}

std::string GroundingTask::describe_rows(std::span<const size_t> rows) const {
  std::vector<size_t> lines;
  for (const size_t row : rows) lines.push_back(parts_.set.line_of(row));
  return fmt::format("lines {} of {}", fmt::join(lines, ", "), parts_.set.split().source);
}

train::LoadedBatch GroundingTask::load(std::span<const size_t> rows, int64_t epoch) const {
  std::vector<pipeline::Sample> samples;
  for (const size_t row : rows) pipeline::append_each_text(parts_.set.sample(row, epoch), samples);
  return [this, batch = collator_(samples)] { return losses(batch); };
}

std::vector<Tensor> GroundingTask::losses(const pipeline::Batch& batch) const {
  grounding::Grounding grounding;
  {
    const device::Autocast cast(parts_.runtime.device, parts_.runtime.bfloat16);
    grounding = parts_.model.forward(batch);
  }
  const GroundingOptions& options = parts_.options;
  auto [l1, giou, score] = parts_.model.loss(grounding, batch.targets);
  if (options.attention_loss_coef > 0 && grounding.attention.defined())
    score = score + options.attention_loss_coef * grounding::attention_loss(grounding, batch.targets);
  return {options.bbox_loss_coef * l1 + options.giou_loss_coef * giou + score, l1, giou, score};
}

std::optional<train::Validation> GroundingTask::validate(const std::function<void()>& between_batches) const {
  const datasets::Split& split = parts_.validation;
  if (split.rows_with_boxes() == 0) return std::nullopt;
  grounding::Model& model = parts_.model;
  const datasets::Questions questions(split);
  const metrics::Answers answers =
      infer::predict_split(infer::Inference(model, parts_.runtime), questions.asked, questions.boxes_wanted(),
                           parts_.options.batch_size_test, parts_.group, between_batches);
  const metrics::Metrics metrics(datasets::with_boxes_only(split), metrics::best_boxes(split, questions, answers));
  train::Validation validation{.score = {metrics.accuracy(0.5), metrics.mean_iou()},
                               .metrics = metrics.to_json(),
                               .summary = fmt::format("{}: Acc@0.50 {:.2f}, mean IoU {:.2f}", split.name,
                                                      100 * metrics.accuracy(0.5), 100 * metrics.mean_iou())};
  if (!model.spec().scores_each_position()) return validation;

  model.set_thresholds(metrics::fit_thresholds(questions, answers));
  if (!split.has_negatives()) return validation;
  const metrics::DetectionScores scores(questions, answers,
                                        [&](const std::string& text) { return model.spec().threshold_for(text); });
  // A few held-out boxes soon give an AP50 of 100, and then the tighter boxes win.
  validation.score = {scores.ap50, scores.ap50_95};
  validation.metrics.update({{"AP50", scores.ap50}, {"AP50:95", scores.ap50_95}});
  validation.summary =
      fmt::format("{}: AP50 {:.2f}, AP50:95 {:.2f}", split.name, 100 * scores.ap50, 100 * scores.ap50_95);
  return validation;
}

}  // namespace pathvg::tasks
