#include "pathvg/reporting/reference_cases.h"

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include <map>

#include "pathvg/core/fail.h"

namespace pathvg::reporting {

ReferenceCases::ReferenceCases(std::vector<reports::SlideReport> reports, const Tensor& embeddings, const Tensor& means)
    : reports_(std::move(reports)), embeddings_(embeddings), means_(means) {
  std::map<std::string, int64_t> numbers;
  std::vector<int64_t> patient_of_slide;
  for (const reports::SlideReport& report : reports_)
    patient_of_slide.push_back(numbers.try_emplace(report.patient, numbers.size()).first->second);
  if (numbers.size() < 2) return;
  // An even sample of the slides is enough for a percentile, and keeps the time in proportion to their number.
  constexpr int64_t most_sampled = 1000;
  const int64_t gap = (means.size(0) + most_sampled - 1) / most_sampled;
  const auto sampled = [&](const Tensor& all) { return all.slice(0, 0, std::nullopt, gap); };
  const Tensor patients = at::tensor(patient_of_slide);
  const Tensor distances =
      at::cdist(sampled(means), means).masked_fill_(sampled(patients).unsqueeze(1) == patients, INFINITY);
  usual_distance_ = distances.amin(1).quantile(0.99).item<double>();
}

ReferenceCases::ReferenceCases(const Json& description, const TensorMap& tensors, int64_t embedding_width,
                               int64_t feature_width)
    : usual_distance_(description.at("usual_distance")) {
  for (const Json& one : description.at("cases")) reports_.push_back({one.at("id"), one.at("report")});
  const auto table = [&](const char* name, int64_t width) {
    if (reports_.empty() || !tensors.contains(name) || !tensors.at(name).sizes().equals({std::ssize(reports_), width}))
      refuse("its training cases are damaged");
    return tensors.at(name).to(at::kFloat);
  };
  embeddings_ = table("embeddings", embedding_width);
  means_ = table("means", feature_width);
}

Json ReferenceCases::description() const {
  Json cases = Json::array();
  for (const reports::SlideReport& report : reports_) cases.push_back({{"id", report.id}, {"report", report.text}});
  return {{"usual_distance", usual_distance_}, {"cases", cases}};
}

std::vector<SimilarCase> ReferenceCases::most_similar(const Tensor& embedding, int64_t count) const {
  // Embeddings come after a ReLU, so without centring they would all point much the same way.
  const Tensor centre = embeddings_.mean(0);
  const auto [cosines, rows] = at::cosine_similarity(embeddings_ - centre, (embedding - centre).unsqueeze(0))
                                   .topk(std::min(count, embeddings_.size(0)));
  std::vector<SimilarCase> similar;
  for (int64_t rank = 0; rank < rows.size(0); ++rank) {
    const reports::SlideReport& report = reports_[rows[rank].item<int64_t>()];
    similar.push_back({report.id, report.text, cosines[rank].item<double>()});
  }
  return similar;
}

double ReferenceCases::novelty(const Tensor& mean) const {
  return usual_distance_ > 0 ? at::cdist(mean.unsqueeze(0), means_).min().item<double>() / usual_distance_ : 0;
}

}  // namespace pathvg::reporting
