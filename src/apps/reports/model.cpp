#include "apps/reports/model.h"

#include "base/core/fail.h"
#include "ml/device/autocast.h"
#include "ml/nn/dropout.h"

namespace pathvg::reports {
namespace {

constexpr int report_model_version = 2;
constexpr const char* report_model_key = "pathvg.report_model";

}  // namespace

void ReportModelOptions::declare(OptionSet& set) {
  set.begin_group("Model");
  set.add("hidden_dim", &hidden_dim, "The width to which each tile's features are narrowed").range(2, 4096);
  set.add("dropout", &dropout, "The dropout rate of the features, before and after they are narrowed").range(0, 0.9);
}

tensors::Metadata ReportModelSpec::to_metadata() const {
  ReportModelOptions sizes = options;
  const Json json = {{"version", report_model_version},
                     {"options", OptionSet(sizes).values()},
                     {"features",
                      {{"width", features.width},
                       {"encoder", features.encoder},
                       {"tile_microns", features.tile_microns},
                       {"embedding", features.embedding},
                       {"weights", features.weights},
                       {"recipe", features.recipe},
                       {"precision", features.precision}}},
                     {"vocabulary", vocabulary.to_json()}};
  return {{report_model_key, json.dump()}};
}

bool ReportModelSpec::describes(const tensors::Metadata& metadata) { return metadata.contains(report_model_key); }

ReportModelSpec ReportModelSpec::from_metadata(const tensors::Metadata& metadata) try {
  if (!describes(metadata)) refuse("is not a model that writes reports; pathvg report train makes one");
  const Json json = parse_json(metadata.at(report_model_key));
  check_format_version("report model", json.at("version"), report_model_version);
  const Json& features = json.at("features");
  if (features.at("width") < 1 || features["width"] > 100'000) refuse("its width of features is damaged");
  return {.options = settings_from<ReportModelOptions>(json.at("options")),
          .features = {features["width"], features.at("encoder"), features.at("tile_microns"), features.at("embedding"),
                       features.value("weights", ""), features.value("recipe", ""), features.value("precision", "")},
          .vocabulary = Vocabulary::from_json(json.at("vocabulary"))};
} catch (const Json::exception& error) {
  refuse("its description of the model is damaged: {}", error.what());
}

ReportModel::ReportModel(ReportModelSpec spec)
    : spec_(std::move(spec)),
      mean_(register_buffer("mean", at::zeros({spec_.features.width}))),
      deviation_(register_buffer("deviation", at::ones({spec_.features.width}))),
      projection_(register_module("projection", nn::Linear(spec_.features.width, spec_.options.hidden_dim))),
      gates_(register_module("gates", nn::Linear(spec_.options.hidden_dim, spec_.options.hidden_dim / 2 * 2))),
      attention_(register_module("attention", nn::Linear(spec_.options.hidden_dim / 2,
                                                         1 + spec_.vocabulary.findings().size(), nn::Bias::none))),
      findings_(register_module("findings", nn::Linear(spec_.options.hidden_dim, spec_.vocabulary.findings().size()))) {
  std::vector<int64_t> branches;
  std::vector<int64_t> choices;
  std::vector<float> sizes;
  std::vector<float> is_measurement;
  for (int64_t index = 0; const Choice& choice : spec_.vocabulary.choices()) {
    const double span = choice.numbers.size() < 2 ? 0 : choice.numbers.back() - choice.numbers.front();
    for (size_t value = 0; value < choice.values.size(); ++value) {
      branches.push_back(1 + choice.finding);
      choices.push_back(index);
      sizes.push_back(span > 0 ? static_cast<float>(2 * (choice.numbers[value] - choice.numbers.front()) / span - 1)
                               : 0);
      is_measurement.push_back(span > 0 ? 1 : 0);
    }
    ++index;
  }
  for (int part = 0; part < 2; ++part) {
    for (const Choice& choice : spec_.vocabulary.choices()) branches.push_back(1 + choice.finding);
  }
  of_pooled_ = register_module("of_pooled", nn::Linear(spec_.options.hidden_dim, branches.size(), nn::Bias::none));
  of_mean_ = register_module("of_mean", nn::Linear(spec_.options.hidden_dim, branches.size(), nn::Bias::zero));
  branch_of_output_ = at::tensor(branches);
  choice_of_value_ = at::tensor(choices);
  size_of_value_ = at::tensor(sizes);
  is_measurement_ = at::tensor(is_measurement);
}

void ReportModel::fit_standardization(const Tensor& tiles) {
  const Tensor deviation = tiles.std(0, /*unbiased=*/false);
  mean_.copy_(tiles.mean(0));
  // A channel that hardly varies in the sample must not be blown up on the slide where it does.
  deviation_.copy_(deviation.maximum(deviation.mean() / 4).clamp_min(1e-6));
}

void ReportModel::start_from_frequencies(size_t reports) {
  const at::NoGradGuard no_gradients;
  for (int64_t index = 0; const KnownFinding& finding : spec_.vocabulary.findings()) {
    const double share = static_cast<double>(std::min(finding.examples, reports)) / static_cast<double>(reports + 1);
    findings_->bias()[index++].fill_(std::log(share / (1 - share)));
  }
}

SlideOutputs ReportModel::forward(const Bags& bags) {
  const double rate = is_training() ? spec_.options.dropout : 0;
  const Tensor tiles =
      nn::drop_out(projection_(nn::drop_out(standardized(bags.features), rate), device::Activation::relu), rate);
  const auto gates = gates_(tiles).chunk(2, 2);
  const Tensor gated = gates[0].tanh() * gates[1].sigmoid();

  // The sums over thousands of tiles, and the logits, need more precision than bfloat16 has.
  const device::Autocast off(tiles.device(), false);
  const Tensor wide = device::full_precision(tiles);
  const Tensor tile_logits = findings_(wide);
  // A tile draws more attention the more it looks like the finding, so a small lesion is not averaged away.
  const Tensor scores = attention_(device::full_precision(gated)) + at::constant_pad_nd(tile_logits, {1, 0});
  const Tensor is_tile = bags.is_tile.unsqueeze(2);
  const Tensor all_attention = scores.masked_fill(~is_tile, -INFINITY).softmax(1);  // [B, N, 1 + F]
  const Tensor attention = all_attention.slice(2, 1);
  const Tensor finding_logits = (attention * tile_logits).sum(1);
  const Tensor pooled = all_attention.transpose(1, 2).bmm(wide);
  // Attention hides how much of the slide a thing covers, which a tumour's volume depends on. The plain mean shows it.
  const Tensor mean = (wide * is_tile).sum(1) / is_tile.sum(1);
  const Tensor weights = at::constant_pad_nd(finding_logits.sigmoid(), {1, 0}, 1);
  return {.logits = at::cat({finding_logits, choice_logits(pooled, mean)}, 1),
          .tile_logits = tile_logits,
          .attention = attention,
          .embedding = (pooled * weights.unsqueeze(2)).sum(1) / weights.sum(1, true)};
}

Tensor ReportModel::choice_logits(const Tensor& pooled, const Tensor& mean) {
  // These tables follow from the vocabulary, so they are no buffers, and move to the model's device on first use.
  if (branch_of_output_.device() != pooled.device()) {
    for (Tensor* table : {&branch_of_output_, &choice_of_value_, &size_of_value_, &is_measurement_})
      *table = table->to(pooled.device());
  }
  const Tensor outputs = (pooled.index_select(1, branch_of_output_) * of_pooled_->weight()).sum(2) + of_mean_(mean);
  const int64_t choices = std::ssize(spec_.vocabulary.choices());
  const auto parts = outputs.split_with_sizes({choice_of_value_.size(0), choices, choices}, 1);
  // A measurement's values also share a bell curve, so that an example of 35% teaches the model about 30% too.
  constexpr double most_log_sharpness = 8;
  const Tensor centre = parts[1].index_select(1, choice_of_value_) / 4;
  const Tensor sharpness = parts[2].clamp_max(most_log_sharpness).exp().index_select(1, choice_of_value_);
  return parts[0] - is_measurement_ * sharpness * (size_of_value_ - centre).square();
}

}  // namespace pathvg::reports
