#include "apps/reports/reporter.h"

#include "apps/reports/calibration.h"
#include "apps/reports/task.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg::reports {
namespace {

constexpr int64_t similar_cases_shown = 3;
constexpr int64_t most_evidence_tiles = 8;
/// A tile with less than this share of the best one's support is not shown as evidence.
constexpr double least_relative_support = 0.05;
constexpr size_t fewest_slides_to_calibrate = 20;

/// corners: [N, 2]. CLAM's files may not give a tile's side, and then the usual gap between tiles stands for it.
std::vector<Box> tile_boxes(const Tensor& corners, double side) {
  if (side == 0) {
    const Tensor gaps = std::get<0>(corners.sort(0)).diff(1, 0);
    const Tensor steps = gaps.masked_select(gaps > 0);
    side = steps.numel() > 0 ? steps.median().item<double>() : 256;
  }
  std::vector<Box> boxes;
  const auto places = corners.accessor<double, 2>();
  for (int64_t tile = 0; tile < places.size(0); ++tile)
    boxes.push_back({places[tile][0], places[tile][1], places[tile][0] + side, places[tile][1] + side});
  return boxes;
}

std::vector<ScoredBox> evidence_for(int finding, const SlideOutputs& outputs, const std::vector<Box>& tiles) {
  const Tensor attention = outputs.attention.select(1, finding);
  Tensor support = attention * outputs.tile_logits.select(1, finding).clamp_min(0);
  // A finding may be the likeliest although no tile speaks for it. The model's attention then shows the nearest misses.
  if (support.sum().item<double>() == 0) support = attention;
  const auto [shares, rows] = (support / support.sum()).topk(std::min(most_evidence_tiles, support.size(0)));
  std::vector<ScoredBox> evidence;
  for (int64_t rank = 0; rank < rows.size(0); ++rank) {
    const auto share = shares[rank].item<double>();
    if (rank == 0 || share >= least_relative_support * evidence[0].score)
      evidence.push_back({tiles[rows[rank].item<int64_t>()], share});
  }
  return evidence;
}

}  // namespace

Reporter::Reporter(const fs::path& checkpoint, const fs::path& cases, const device::Runtime& runtime)
    : runtime_(runtime), finished_(FinishedModel::read(nn::checkpoint_file(checkpoint), runtime)) {
  if (!cases.empty()) cases_ = finished_.read_cases(cases);
}

void Reporter::write(const tiles::SlideFeatures& slide, double least_confidence, WrittenReport& report) const {
  if (slide.info.tiles == 0) {
    report.status = "no_tissue";
    return;
  }
  spec().features.check(slide.info);
  if (finished_.calibration_slides < fewest_slides_to_calibrate)
    report.cautions.push_back(
        fmt::format("the confidences were calibrated on only {} slides", finished_.calibration_slides));
  const SlideOutputs outputs = read_slide(*finished_.model, slide.features, runtime_);
  if (!outputs.logits.isfinite().all().item<bool>())
    refuse("the model's answer is not a number; the features are far out of range");
  report.draft =
      write_draft(spec().vocabulary, std::span(outputs.logits.const_data_ptr<float>(), outputs.logits.numel()),
                  finished_.temperatures);
  report.unsure = unsure_slots(report.draft, least_confidence);
  report.tiles = tile_boxes(slide.corners, slide.info.side);
  report.in_microns = slide.info.in_microns;
  report.mpp = slide.info.in_microns ? 1 : slide.info.mpp;
  for (const DraftFinding& finding : report.draft.findings)
    report.evidence.push_back(evidence_for(finding.index, outputs, report.tiles));
  report.novelty = finished_.spread.novelty(standardized_mean(*finished_.model, slide.features, runtime_));
  if (cases_) report.similar = cases_->most_similar(outputs.embedding, similar_cases_shown);
  report.status = "written";
}

}  // namespace pathvg::reports
