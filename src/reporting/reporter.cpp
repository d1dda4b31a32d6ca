#include "pathvg/reporting/reporter.h"

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"
#include "pathvg/nn/checkpoint_file.h"
#include "pathvg/nn/initialization.h"
#include "pathvg/nn/weights.h"
#include "pathvg/reporting/task.h"
#include "pathvg/reports/calibration.h"

namespace pathvg::reporting {
namespace {

constexpr const char* finishing_key = "pathvg.report_cases";
constexpr const char* cases_prefix = "cases.";
constexpr int64_t similar_cases_shown = 3;
constexpr int64_t most_evidence_tiles = 8;
/// A tile with less than this share of the best one's support is not shown as evidence.
constexpr double least_relative_support = 0.05;
constexpr size_t fewest_slides_to_calibrate = 20;

std::shared_ptr<ReportModel> load_report_model(const tensors::Safetensors& contents, const device::Runtime& runtime) {
  const nn::SkipInitialization replaced;
  auto model = std::make_shared<ReportModel>(ReportModelSpec::from_metadata(contents.metadata));
  nn::copy_weights(nn::stored_weights(contents), nn::weights_of(*model));
  model->to(runtime.device, runtime.dtype);
  return model;
}

Tensor standardized_mean(const ReportModel& model, const Tensor& features, const device::Runtime& runtime) {
  return model.standardized(features.mean(0).to(runtime.floats())).to(at::kCPU, at::kFloat);
}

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

void finish_checkpoint(const fs::path& source, const fs::path& target, const Cohort& cohort,
                       const device::Runtime& runtime) {
  const tensors::Safetensors stored = tensors::read_safetensors(source);
  const auto model = within(source.string(), [&] { return load_report_model(stored, runtime); });
  const int64_t count = std::ssize(cohort.train);
  Progress progress({"calibrating", "slides", count + std::ssize(cohort.validation)});
  int64_t done = 0;
  const auto features_of = [&](const Case& one) {
    stop_if_asked();
    progress.update(done++);
    return tiles::read_feature_file(one.features).features;
  };
  const Tensor embeddings = at::empty({count, model->spec().options.hidden_dim});
  const Tensor means = at::empty({count, cohort.kind.width});
  std::vector<reports::SlideReport> reports;
  for (const Case& one : cohort.train) {
    const Tensor features = features_of(one);
    embeddings[std::ssize(reports)].copy_(read_slide(*model, features, runtime).embedding);
    means[std::ssize(reports)].copy_(standardized_mean(*model, features, runtime));
    reports.push_back(one.source);
  }
  std::vector<reports::HeldOutSlide> held_out;
  for (const Case& one : cohort.validation) {
    const Tensor logits = read_slide(*model, features_of(one), runtime).logits;
    held_out.push_back({{logits.const_data_ptr<float>(), logits.const_data_ptr<float>() + logits.numel()}, one.report});
  }

  const ReferenceCases cases(std::move(reports), embeddings, means);
  const auto [organ, procedure, finding, attribute, number] =
      reports::fit_temperatures(model->spec().vocabulary, held_out);
  Json finishing = {{"calibration_slides", held_out.size()},
                    {"temperatures",
                     {{"organ", organ},
                      {"procedure", procedure},
                      {"finding", finding},
                      {"attribute", attribute},
                      {"number", number}}}};
  finishing.update(cases.description());
  tensors::Safetensors contents =
      nn::checkpoint_contents(*model, model->spec().to_metadata(), nn::stored_config(stored));
  contents.metadata[finishing_key] = finishing.dump();
  tensors::add_prefixed(contents.tensors, cases_prefix, cases.tensors());
  tensors::write_safetensors(target, contents);
}

Reporter::Reporter(const fs::path& checkpoint, const device::Runtime& runtime) : runtime_(runtime) {
  const fs::path file = nn::checkpoint_file(checkpoint);
  const tensors::Safetensors contents = tensors::read_safetensors(file);
  within(file.string(), [&] {
    model_ = load_report_model(contents, runtime);
    if (!contents.metadata.contains(finishing_key))
      refuse("is not calibrated; let pathvg report train finish, and name the run's folder or its best checkpoint");
    try {
      const Json finishing = parse_json(contents.metadata.at(finishing_key));
      const auto temperature = [&](const char* slot) {
        return std::clamp(finishing.at("temperatures").at(slot).get<double>(), 0.01, 100.0);
      };
      temperatures_ = {.organ = temperature("organ"),
                       .procedure = temperature("procedure"),
                       .finding = temperature("finding"),
                       .attribute = temperature("attribute"),
                       .number = temperature("number")};
      calibration_slides_ = finishing.at("calibration_slides");
      cases_ = std::make_unique<ReferenceCases>(finishing, tensors::take_prefixed(contents.tensors, cases_prefix),
                                                spec().options.hidden_dim, spec().features.width);
    } catch (const Json::exception& error) {
      refuse("its calibration is damaged: {}", error.what());
    }
  });
}

void Reporter::write(const tiles::SlideFeatures& slide, double least_confidence, WrittenReport& report) const {
  if (slide.info.tiles == 0) {
    report.status = "no_tissue";
    return;
  }
  if (const std::string caution = spec().features.compare(slide.info); !caution.empty())
    report.cautions.push_back(caution);
  if (calibration_slides_ < fewest_slides_to_calibrate)
    report.cautions.push_back(fmt::format("the confidences were calibrated on only {} slides", calibration_slides_));
  const SlideOutputs outputs = read_slide(*model_, slide.features, runtime_);
  if (!outputs.logits.isfinite().all().item<bool>())
    refuse("the model's answer is not a number; the features are far out of range");
  report.draft = reports::write_draft(
      spec().vocabulary, std::span(outputs.logits.const_data_ptr<float>(), outputs.logits.numel()), temperatures_);
  report.unsure = unsure_slots(report.draft, least_confidence);
  report.tiles = tile_boxes(slide.corners, slide.info.side);
  report.in_microns = slide.info.in_microns;
  report.mpp = slide.info.in_microns ? 1 : slide.info.mpp;
  for (const reports::DraftFinding& finding : report.draft.findings)
    report.evidence.push_back(evidence_for(finding.index, outputs, report.tiles));
  report.novelty = cases_->novelty(standardized_mean(*model_, slide.features, runtime_));
  report.similar = cases_->most_similar(outputs.embedding, similar_cases_shown);
  report.status = "written";
}

}  // namespace pathvg::reporting
