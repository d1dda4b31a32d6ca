#include "apps/reports/task.h"

#include <c10/core/DeviceGuard.h>
#include <fmt/ranges.h>

#include <numeric>

#include "apps/reports/decoding.h"
#include "apps/reports/scores.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/progress.h"
#include "base/core/random.h"
#include "ml/device/autocast.h"

namespace pathvg::reports {
namespace {

/// The features of all of a slide's tiles, or of a random `most` of them.
Tensor some_tiles(const Case& slide, int64_t most, Random random) {
  std::vector<int64_t> rows(slide.tiles);
  std::iota(rows.begin(), rows.end(), 0);
  if (slide.tiles > most) {
    random.shuffle(rows);
    rows.resize(most);
    std::ranges::sort(rows);
  }
  return tiles::read_feature_rows(slide.features, rows);
}

}  // namespace

SlideOutputs read_slide(ReportModel& model, const Tensor& features, const device::Runtime& runtime) {
  if (model.is_training()) model.eval();
  const at::NoGradGuard no_gradients;
  const device::Autocast cast(runtime.device, runtime.bfloat16);
  SlideOutputs outputs = model.forward(
      {features.to(runtime.floats()).unsqueeze(0), at::ones({1, features.size(0)}, runtime.floats().dtype(at::kBool))});
  for (Tensor* output : {&outputs.logits, &outputs.tile_logits, &outputs.attention, &outputs.embedding})
    *output = (*output)[0].to(at::kCPU, at::kFloat);
  return outputs;
}

std::shared_ptr<ReportModel> start_model(const Cohort& cohort, const ReportModelOptions& options) {
  auto model = std::make_shared<ReportModel>(ReportModelSpec{options, cohort.kind, whole_vocabulary(cohort)});
  model->start_from_frequencies(cohort.train.size());
  constexpr size_t slides_in_sample = 512;
  constexpr int64_t tiles_of_each = 16;
  std::vector<size_t> order = epoch_order(cohort.train.size(), 0, 0);
  order.resize(std::min(order.size(), slides_in_sample));
  std::vector<Tensor> sample;
  for (const size_t row : order)
    sample.push_back(some_tiles(cohort.train[row], tiles_of_each, {0, Stream::tiling, row}));
  model->fit_standardization(at::cat(sample));
  return model;
}

ReportTask::ReportTask(Parts parts) : parts_(std::move(parts)) {
  ReportModelSpec stored = parts_.model.spec();
  stored.vocabulary = stored.vocabulary.with_only(SharedPhrases(training_reports(parts_.cohort)));
  const auto unnamed = std::ranges::count(stored.vocabulary.findings(), "", &KnownFinding::name);
  if (unnamed == std::ssize(stored.vocabulary.findings()))
    refuse("no finding is in the reports of {} training patients, and a rarer one is never written",
           fewest_patients_of_a_phrase);
  if (unnamed > 0)
    log_info("{} findings have fewer than {} patients, and will not be written", unnamed, fewest_patients_of_a_phrase);
  description_ = stored.to_metadata();

  std::vector<int64_t> firsts;
  std::vector<int64_t> counts;
  for (const Choice& choice : parts_.model.spec().vocabulary.choices()) {
    firsts.push_back(static_cast<int64_t>(choice.first_logit));
    counts.push_back(std::ssize(choice.values));
  }
  const Tensor places = at::arange(std::ranges::max(counts));
  is_value_ = places < at::tensor(counts).unsqueeze(1);
  logit_of_value_ = ((places + at::tensor(firsts).unsqueeze(1)) * is_value_).to(parts_.runtime.device);
  is_value_ = is_value_.to(parts_.runtime.device);
}

std::vector<train::ParameterGroup> ReportTask::parameter_groups() const {
  return {{parts_.model.named_parameters().pairs(), parts_.options.lr}};
}

std::string ReportTask::describe_rows(std::span<const size_t> rows) const {
  std::vector<std::string> ids;
  for (const size_t row : rows) ids.push_back(parts_.cohort.train[row].source.id);
  return fmt::format("the slides {}", fmt::join(ids, ", "));
}

ReportTask::Wanted ReportTask::wanted_for(const std::vector<const Case*>& cases) const {
  const Vocabulary& vocabulary = parts_.model.spec().vocabulary;
  const Tensor findings = at::zeros({std::ssize(cases), std::ssize(vocabulary.findings())});
  std::vector<int64_t> values;
  for (int64_t row = 0; const Case* one : cases) {
    const Targets targets = vocabulary.targets_of(one->report);
    for (const int finding : targets.findings) findings.accessor<float, 2>()[row][finding] = 1;
    values.insert(values.end(), targets.values.begin(), targets.values.end());
    ++row;
  }
  return {findings.to(parts_.runtime.floats()),
          at::tensor(values).view({std::ssize(cases), -1}).to(parts_.runtime.device)};
}

std::vector<Tensor> ReportTask::losses(const Tensor& logits, const Wanted& wanted) const {
  const Tensor of_findings = logits.narrow(1, 0, wanted.findings.size(1));
  const Tensor findings = (at::softplus(of_findings) - of_findings * wanted.findings).sum(1).mean();
  const Tensor by_choice = logits.index_select(1, logit_of_value_.flatten()).unflatten(1, logit_of_value_.sizes());
  const Tensor log_probabilities = by_choice.masked_fill(~is_value_, -INFINITY).log_softmax(2);
  const Tensor of_right_values = log_probabilities.gather(2, wanted.values.clamp_min(0).unsqueeze(2)).squeeze(2);
  const Tensor choices = -(of_right_values * (wanted.values >= 0)).sum(1).mean();
  return {findings + choices, findings, choices};
}

train::LoadedBatch ReportTask::load(std::span<const size_t> rows, int64_t epoch) const {
  const c10::DeviceGuard on_own_device(parts_.runtime.device);
  std::vector<const Case*> cases;
  int64_t most = 0;
  for (const size_t row : rows) most = std::max(most, cases.emplace_back(&parts_.cohort.train[row])->tiles);
  most = std::min<int64_t>(most, parts_.max_tiles);
  const Tensor features = at::zeros({std::ssize(rows), most, parts_.cohort.kind.width});
  const Tensor is_tile = at::zeros({std::ssize(rows), most}, at::kBool);
  for (int64_t slot = 0; slot < std::ssize(rows); ++slot) {
    const Tensor own =
        some_tiles(*cases[slot], most, Random(parts_.options.seed, Stream::augmentation, epoch, rows[slot]));
    features[slot].narrow(0, 0, own.size(0)).copy_(own);
    is_tile[slot].narrow(0, 0, own.size(0)).fill_(true);
  }
  const Bags bags{features.to(parts_.runtime.floats()), is_tile.to(parts_.runtime.device)};
  return [this, bags, wanted = wanted_for(cases)] {
    const Tensor logits = [&] {
      const device::Autocast cast(parts_.runtime.device, parts_.runtime.bfloat16);
      return parts_.model.forward(bags).logits;
    }();
    return losses(logits, wanted);
  };
}

std::optional<train::Validation> ReportTask::validate(const std::function<void()>& between_batches) const {
  const std::vector<Case>& cases = parts_.cohort.validation;
  if (cases.empty()) return std::nullopt;
  const auto ranks = static_cast<size_t>(parts_.group.size());
  // The sums of the loss, of the reports that are right as a whole, and of those whose first finding is.
  Tensor sums = at::zeros({3}, at::kDouble);
  Progress progress({"validation", "slides", std::ssize(cases)});
  for (size_t first = 0; first < cases.size(); first += ranks) {
    between_batches();
    progress.update(static_cast<int64_t>(first));
    if (first + parts_.group.rank() >= cases.size()) continue;
    const Case& one = cases[first + parts_.group.rank()];
    const Tensor logits =
        read_slide(parts_.model, tiles::read_feature_file(one.features).features, parts_.runtime).logits;
    const std::span values(logits.const_data_ptr<float>(), logits.numel());
    auto written = slots_of(write_draft(parts_.model.spec().vocabulary, values, {}).report);
    auto truth = slots_of(one.report);
    const auto loss = losses(logits.to(parts_.runtime.floats()).unsqueeze(0), wanted_for({&one}))[0].item<double>();
    sums +=
        at::tensor({loss, written == truth ? 1.0 : 0.0, written["first finding"] == truth["first finding"] ? 1.0 : 0.0},
                   at::kDouble);
  }
  parts_.group.sum(sums);
  const auto mean = [&](int64_t index) { return sums[index].item<double>() / static_cast<double>(cases.size()); };
  // On a few dozen slides the share of right reports moves in coarse steps, so the loss chooses the best checkpoint.
  return train::Validation{
      .score = {1 / (1 + mean(0)), mean(1)},
      .metrics = {{"count", cases.size()}, {"loss", mean(0)}, {"exact", mean(1)}, {"first finding", mean(2)}},
      .summary = fmt::format("validation: loss {:.4f}, {:.1f}% right as a whole, {:.1f}% in the first finding", mean(0),
                             100 * mean(1), 100 * mean(2))};
}

}  // namespace pathvg::reports
