#include "apps/reports/finished_model.h"

#include <ATen/ops/empty.h>

#include "apps/reports/task.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/observer.h"
#include "base/core/progress.h"
#include "ml/nn/checkpoint_file.h"
#include "ml/nn/initialization.h"
#include "ml/nn/weights.h"
#include "ml/tensors/raw_bytes.h"

namespace pathvg::reports {
namespace {

constexpr const char* finishing_key = "pathvg.report_cases";
constexpr int cases_file_version = 1;

std::shared_ptr<ReportModel> load_report_model(ReportModelSpec spec, const TensorMap& weights,
                                               const device::Runtime& runtime) {
  const nn::SkipInitialization replaced;
  auto model = std::make_shared<ReportModel>(std::move(spec));
  nn::copy_weights(weights, nn::weights_of(*model));
  model->to(runtime.device, runtime.dtype);
  return model;
}

std::string digest_of_weights(const TensorMap& weights) {
  std::string digests;
  for (const auto& [name, tensor] : weights) {
    const Tensor values = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
    digests += sha256(tensors::bytes_of(values));
  }
  return sha256(digests);
}

std::vector<SlideReport> reports_in(const Json& description) {
  std::vector<SlideReport> reports;
  for (const Json& one : description.at("cases"))
    reports.push_back({one.at("id"), one.at("report"), patient_of(one.at("id"), "")});
  return reports;
}

Tensor table_of_cases(const tensors::Safetensors& contents, const std::string& name, int64_t width) {
  const auto found = contents.tensors.find(name);
  if (found == contents.tensors.end() || found->second.dim() != 2 || found->second.size(0) == 0 ||
      found->second.size(1) != width)
    refuse("its training cases are damaged");
  return found->second.to(at::kFloat);
}

}  // namespace

Tensor standardized_mean(const ReportModel& model, const Tensor& features, const device::Runtime& runtime) {
  return model.standardized(features.mean(0).to(runtime.floats())).to(at::kCPU, at::kFloat);
}

FinishedModel FinishedModel::read(const fs::path& file, const device::Runtime& runtime) {
  const tensors::Safetensors contents = tensors::read_safetensors(file);
  return within(file.string(), [&] {
    ReportModelSpec spec = ReportModelSpec::from_metadata(contents.metadata);
    if (!contents.metadata.contains(finishing_key))
      refuse("is not calibrated; let pathvg report train finish, and name the run's folder or its best checkpoint");
    try {
      const Json finishing = parse_json(contents.metadata.at(finishing_key));
      if (finishing.contains("cases"))
        spec.vocabulary = spec.vocabulary.with_only(SharedPhrases(reports_in(finishing)));
      const auto temperature = [&](const char* slot) {
        return std::clamp(finishing.at("temperatures").at(slot).get<double>(), 0.01, 100.0);
      };
      return FinishedModel{
          .model = load_report_model(spec, nn::stored_weights(contents), runtime),
          .spread = {table_of_cases(contents, "cases.means", spec.features.width), finishing.at("usual_distance")},
          .temperatures = {.organ = temperature("organ"),
                           .procedure = temperature("procedure"),
                           .finding = temperature("finding"),
                           .attribute = temperature("attribute"),
                           .number = temperature("number")},
          .calibration_slides = finishing.at("calibration_slides")};
    } catch (const Json::exception& error) {
      refuse("its calibration is damaged: {}", error.what());
    }
  });
}

void FinishedModel::write(const fs::path& file, const Json& config) const {
  const auto [organ, procedure, finding, attribute, number] = temperatures;
  tensors::Safetensors contents = nn::checkpoint_contents(*model, model->spec().to_metadata(), config);
  contents.metadata[finishing_key] = Json{
      {"calibration_slides", calibration_slides},
      {"temperatures",
       {{"organ", organ},
        {"procedure", procedure},
        {"finding", finding},
        {"attribute", attribute},
        {"number", number}}},
      {"usual_distance",
       spread.usual_distance}}.dump();
  contents.tensors["cases.means"] = spread.means;
  tensors::write_safetensors(file, contents);
}

NamedCases FinishedModel::read_cases(const fs::path& file) const {
  const tensors::Safetensors contents = tensors::read_safetensors(file);
  return within(file.string(), [&] {
    const Json description =
        contents.metadata.contains(finishing_key) ? parse_json(contents.metadata.at(finishing_key)) : Json();
    if (!description.contains("cases")) refuse("holds no training cases; they are in the run's {}", cases_file_name);
    try {
      check_format_version("file of cases", description.value("version", Json(1)), cases_file_version);
      if (description.value("weights", digest_of_weights(nn::stored_weights(contents))) !=
          digest_of_weights(nn::weights_of(*model)))
        refuse("holds the training cases of another model");
      NamedCases cases{reports_in(description),
                       table_of_cases(contents, "cases.embeddings", model->spec().options.hidden_dim)};
      if (cases.embeddings.size(0) != std::ssize(cases.reports)) refuse("its training cases are damaged");
      return cases;
    } catch (const Json::exception& error) {
      refuse("its training cases are damaged: {}", error.what());
    }
  });
}

void FinishedModel::write_cases(const fs::path& file, const NamedCases& cases) const {
  if (fs::exists(file) && !tensors::read_safetensors(file).metadata.contains(finishing_key))
    refuse("{}: was not written by pathvg report train, and would be replaced; move it away", file.string());
  Json description = {{"version", cases_file_version}, {"weights", digest_of_weights(nn::weights_of(*model))}};
  for (const SlideReport& report : cases.reports)
    description["cases"].push_back({{"id", report.id}, {"report", report.text}});
  tensors::write_safetensors(file, {{{"cases.embeddings", cases.embeddings}}, {{finishing_key, description.dump()}}});
}

void finish_checkpoint(const fs::path& source, const fs::path& target, const Cohort& cohort,
                       const device::Runtime& runtime) {
  const tensors::Safetensors stored = tensors::read_safetensors(source);
  const Vocabulary whole = whole_vocabulary(cohort);
  NamedCases cases{training_reports(cohort), {}};
  FinishedModel finished{within(source.string(), [&] {
    ReportModelSpec spec = ReportModelSpec::from_metadata(stored.metadata);
    spec.vocabulary = whole.with_only(SharedPhrases(cases.reports));
    spec.features = cohort.kind;
    return load_report_model(std::move(spec), nn::stored_weights(stored), runtime);
  })};
  ReportModel& model = *finished.model;
  const int64_t count = std::ssize(cohort.train);
  Progress progress({"calibrating", "slides", count + std::ssize(cohort.validation)});
  int64_t done = 0;
  const auto features_of = [&](const Case& one) {
    stop_if_asked();
    progress.update(done++);
    return tiles::read_feature_file(one.features).features;
  };
  cases.embeddings = at::empty({count, model.spec().options.hidden_dim});
  const Tensor means = at::empty({count, cohort.kind.width});
  for (int64_t row = 0; row < count; ++row) {
    const Tensor features = features_of(cohort.train[row]);
    cases.embeddings[row].copy_(read_slide(model, features, runtime).embedding);
    means[row].copy_(standardized_mean(model, features, runtime));
  }
  std::vector<HeldOutSlide> held_out;
  for (const Case& one : cohort.validation) {
    const Tensor logits = read_slide(model, features_of(one), runtime).logits;
    held_out.push_back({{logits.const_data_ptr<float>(), logits.const_data_ptr<float>() + logits.numel()}, one.report});
  }
  finished.spread = TrainingSpread::of(cases.reports, means);
  finished.temperatures = fit_temperatures(whole, held_out);
  finished.calibration_slides = held_out.size();
  finished.write_cases(target.parent_path() / cases_file_name, cases);
  finished.write(target, nn::stored_config(stored));
}

void export_report_model(const fs::path& source, const fs::path& target) {
  FinishedModel finished = FinishedModel::read(source, {});
  ReportModelSpec spec = finished.model->spec();
  if (Json& recipe = spec.features.embedding; recipe.is_object() && recipe.value("encoder", "").starts_with('/'))
    recipe["encoder"] = "";
  finished.model = load_report_model(std::move(spec), nn::weights_of(*finished.model), {});
  Json config = nn::stored_config(tensors::read_safetensors(source));
  for (const char* key : {"reports", "val_reports", "features", "master_addr"}) config.erase(key);
  finished.write(target, config);
}

}  // namespace pathvg::reports
