#include "apps/reports/reference_cases.h"

#include <ATen/ATen.h>
#include <nlohmann/json.hpp>

#include <map>

namespace pathvg::reports {

TrainingSpread TrainingSpread::of(std::span<const SlideReport> reports, const Tensor& means) {
  std::map<std::string, int64_t> numbers;
  std::vector<int64_t> patient_of_slide;
  for (const SlideReport& report : reports)
    patient_of_slide.push_back(numbers.try_emplace(report.patient, numbers.size()).first->second);
  if (numbers.size() < 2) return {means};
  // An even sample of the slides is enough for a percentile, and keeps the time in proportion to their number.
  constexpr int64_t most_sampled = 1000;
  const int64_t gap = (means.size(0) + most_sampled - 1) / most_sampled;
  const auto sampled = [&](const Tensor& all) { return all.slice(0, 0, std::nullopt, gap); };
  const Tensor patients = at::tensor(patient_of_slide);
  const Tensor distances =
      at::cdist(sampled(means), means).masked_fill_(sampled(patients).unsqueeze(1) == patients, INFINITY);
  return {means, distances.amin(1).quantile(0.99).item<double>()};
}

std::vector<SimilarCase> NamedCases::most_similar(const Tensor& embedding, int64_t count) const {
  // Embeddings come after a ReLU, so without centring they would all point much the same way.
  const Tensor centre = embeddings.mean(0);
  const auto [cosines, rows] = at::cosine_similarity(embeddings - centre, (embedding - centre).unsqueeze(0))
                                   .topk(std::min(count, embeddings.size(0)));
  std::vector<SimilarCase> similar;
  for (int64_t rank = 0; rank < rows.size(0); ++rank) {
    const SlideReport& report = reports[rows[rank].item<int64_t>()];
    similar.push_back({report.id, report.text, cosines[rank].item<double>()});
  }
  return similar;
}

double TrainingSpread::novelty(const Tensor& mean) const {
  return usual_distance > 0 ? at::cdist(mean.unsqueeze(0), means).min().item<double>() / usual_distance : 0;
}

}  // namespace pathvg::reports
