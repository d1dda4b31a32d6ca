#include "data/objects/namer.h"

#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/core/fail.h"

namespace pathvg::objects {
namespace {

/// The penalty on the weights' squares. It did best on BRCA-M2C's training patients, with 30 examples a class.
constexpr double weight_penalty = 3;
constexpr int fitting_rounds = 100;

/// The first quarter-resolution features tell most about the object itself.
constexpr size_t share_of_fine_features = 3;

/// inputs: [N, D], wanted: [N, K], one-hot. Returns [D + 1, K]. Each round minimises a quadratic bound on the loss
/// (Bohning, 1992), whose matrix is the same in all rounds.
cv::Mat1d fit_logistic(const cv::Mat1d& inputs, const cv::Mat1d& wanted) {
  cv::Mat1d mean;
  cv::reduce(inputs, mean, 0, cv::REDUCE_AVG);
  cv::Mat1d centred;
  cv::hconcat(inputs - cv::repeat(mean, inputs.rows, 1), cv::Mat1d::ones(inputs.rows, 1), centred);
  cv::Mat1d penalty = cv::Mat1d::eye(centred.cols, centred.cols) * weight_penalty;
  penalty(inputs.cols, inputs.cols) = 0;
  const cv::Mat1d step = cv::Mat1d(centred.t() * centred / 2 + penalty).inv(cv::DECOMP_CHOLESKY);
  cv::Mat1d weights = cv::Mat1d::zeros(centred.cols, wanted.cols);
  for (int round = 0; round < fitting_rounds; ++round) {
    cv::Mat1d shares = centred * weights;
    for (int row = 0; row < shares.rows; ++row) {
      const std::span own(shares[row], shares.cols);
      double sum = 0;
      for (const double highest = std::ranges::max(own); double& value : own) sum += value = std::exp(value - highest);
      for (double& value : own) value /= sum;
    }
    weights -= step * (centred.t() * (shares - wanted) + penalty * weights);
  }
  weights.row(inputs.cols) -= mean * weights.rowRange(0, inputs.cols);
  return weights;
}

/// Where the three sizes begin, counted from a description's end.
constexpr size_t sizes_from_end = 8;

/// Empty if they are unknown.
std::span<const float> sizes_in(std::span<const float> description) {
  if (description.size() < sizes_from_end) return {};
  const std::span<const float> sizes = description.last(sizes_from_end).first(3);
  return std::ranges::count(sizes, 0.0F) == 3 ? sizes.first(0) : sizes;
}

bool is_among(const std::string& text, const std::vector<std::string>& texts) {
  return std::ranges::count(texts, text::text_key(text), text::text_key) > 0;
}

}  // namespace

std::vector<float> describe(const Object& object) {
  std::vector<float> description(object.features.size());
  for (size_t i = 0; i < description.size(); ++i)
    description[i] = static_cast<float>(static_cast<uint8_t>(object.features[i])) /
                     (share_of_fine_features * i < description.size() ? 32.0F : 64.0F);
  const Measurements& values = object.measurements;
  for (const Measure size : {area_um2, long_axis_um, short_axis_um})
    description.push_back(2 * std::log(values[size] + 0.3F));
  description.push_back(8 * values[solidity]);
  // The step from no DAB to a little matters more than that from much to very much.
  for (const Measure stain : {hematoxylin, eosin, dab}) description.push_back(1.5F * std::asinh(6 * values[stain]));
  description.push_back(8 * object.score);
  std::ranges::replace_if(description, [](float value) { return std::isnan(value); }, 0);
  return description;
}

void add_earlier_examples(std::span<const Example> earlier, std::vector<Example>& examples) {
  // The same object, searched in another precision, differs by less than this in every number.
  const auto is_close = [](float one, float other) { return std::abs(one - other) < 0.2; };
  const size_t later = examples.size();
  for (const Example& example : earlier) {
    if (std::ranges::none_of(std::span(examples).first(later), [&](const Example& other) {
          return std::ranges::equal(example.description, other.description, is_close);
        }))
      examples.push_back(example);
  }
}

void Namer::note_usual_sizes() {
  for (float count = 0; const Example& example : examples_) {
    const std::span<const float> sizes = sizes_in(example.description);
    if (!sizes.empty()) ++count;
    for (size_t i = 0; i < sizes.size(); ++i) usual_sizes_[i] += (sizes[i] - usual_sizes_[i]) / count;
  }
}

std::vector<float> Namer::with_sizes(std::span<const float> description) const {
  std::vector<float> whole(description.begin(), description.end());
  if (whole.size() >= sizes_from_end && sizes_in(whole).empty())
    std::ranges::copy(usual_sizes_, whole.end() - sizes_from_end);
  return whole;
}

bool Namer::can_learn(std::span<const Example> examples) {
  std::map<std::string, size_t> counts;
  for (const Example& example : examples) ++counts[text::text_key(example.text)];
  return counts.size() >= 2 &&
         std::ranges::all_of(counts, [](const auto& entry) { return entry.second >= fewest_examples; });
}

Namer::Namer(std::vector<Example> examples) : examples_(std::move(examples)) {
  for (const Example& example : examples_) {
    if (!is_among(example.text, texts_)) texts_.push_back(example.text);
  }
  note_usual_sizes();
  cv::Mat1d inputs(static_cast<int>(examples_.size()), static_cast<int>(examples_.at(0).description.size()));
  cv::Mat1d wanted = cv::Mat1d::zeros(inputs.rows, static_cast<int>(texts_.size()));
  for (int row = 0; const Example& example : examples_) {
    if (std::ssize(example.description) != inputs.cols) refuse("the examples come from different models");
    std::ranges::copy(with_sizes(example.description), inputs[row]);
    wanted[row++][std::ranges::find(texts_, text::text_key(example.text), text::text_key) - texts_.begin()] = 1;
  }
  const cv::Mat1f weights = cv::Mat1d(fit_logistic(inputs, wanted).t());
  for (int text = 0; text < weights.rows; ++text) weights_.emplace_back(weights[text], weights[text] + weights.cols);
}

Namer::Guess Namer::guess(std::span<const float> description) const {
  if (description.size() + 1 != weights_[0].size()) refuse("the examples are of another model's objects");
  const std::vector<float> whole = with_sizes(description);
  Guess best;
  float highest = -HUGE_VALF;
  float sum = 0;  // Of the exponentials, over the highest one's.
  for (size_t text = 0; text < weights_.size(); ++text) {
    const float logit =
        std::transform_reduce(whole.begin(), whole.end(), weights_[text].begin(), weights_[text].back());
    sum = logit > highest ? sum * std::exp(highest - logit) + 1 : sum + std::exp(logit - highest);
    if (logit > highest) std::tie(highest, best.text) = std::pair(logit, text);
  }
  best.doubt = 1 - 1 / sum;
  return best;
}

bool Namer::replaces(const ObjectClass& one, std::span<const ObjectClass> classes) const {
  std::vector<std::string> known;
  for (const ObjectClass& other : classes) {
    if (other.model == one.model) known.push_back(other.text);
  }
  const bool has_new_texts =
      !std::ranges::all_of(texts_, [&](const std::string& text) { return is_among(text, known); });
  return one.kind != Kind::tissue && (has_new_texts || is_among(one.text, texts_));
}

void Namer::rename(Findings& findings, int model) const {
  const std::vector<ObjectClass> before = std::exchange(findings.classes, {});
  const auto is_replaced = [&](const ObjectClass& one) { return one.model == model && replaces(one, before); };
  const auto first = std::ranges::find_if(before, is_replaced);
  std::vector<int> numbers;  // Each earlier class's new number, or -1.
  for (const ObjectClass& one : before) {
    if (!is_replaced(one) && is_among(one.text, texts_))
      refuse(R"("{}" is another kind of class already; choose another name)", one.text);
    if (is_among(one.all_text, texts_))
      refuse(R"("{}" already means all of this model's objects; choose another name)", one.all_text);
    for (const std::string& text :
         first != before.end() && &one == &*first ? std::span(texts_) : std::span(texts_).first(0))
      findings.classes.push_back({text, one.kind, one.all_text, {}, model});
    numbers.push_back(is_replaced(one) ? -1 : static_cast<int>(findings.classes.size()));
    if (!is_replaced(one)) findings.classes.push_back(one);
  }
  for (Object& object : findings.objects) {
    const int kept = numbers[object.class_number];
    object.class_number = kept >= 0 ? kept : static_cast<int>(first - before.begin() + guess(describe(object)).text);
  }
}

double Namer::cross_validated_accuracy() const {
  constexpr size_t folds = 5;
  std::map<std::string, size_t> groups;
  for (const Example& example : examples_) groups.emplace(example.group, groups.size());
  const auto fold_of = [&](size_t index) {
    return (groups.size() >= folds ? groups.at(examples_[index].group) : index) % folds;
  };
  double right = 0;
  for (size_t fold = 0; fold < folds; ++fold) {
    std::vector<Example> rest;
    for (size_t index = 0; index < examples_.size(); ++index) {
      if (fold_of(index) != fold) rest.push_back(examples_[index]);
    }
    const Namer other(std::move(rest));
    for (size_t index = 0; index < examples_.size(); ++index) {
      const Example& example = examples_[index];
      if (fold_of(index) == fold && is_among(example.text, {other.texts_[other.guess(example.description).text]}))
        ++right;
    }
  }
  return right / static_cast<double>(examples_.size());
}

Json Namer::to_json() const {
  Json json = {{"texts", texts_}, {"weights", weights_}, {"examples", Json::array()}};
  for (const Example& example : examples_) {
    Json description = Json::array();
    for (const double value : example.description) description.push_back(std::round(value * 1000) / 1000);
    json["examples"].push_back({{"text", example.text}, {"description", description}});
  }
  return json;
}

Namer Namer::from_json(const Json& json) try {
  Namer namer;
  json.at("texts").get_to(namer.texts_);
  json.at("weights").get_to(namer.weights_);
  for (const Json& example : json.at("examples"))
    namer.examples_.push_back({example.at("text"), example.at("description")});
  if (namer.texts_.empty() ||
      std::ranges::count(namer.weights_, namer.weights_.at(0).size(), &std::vector<float>::size) !=
          std::ssize(namer.texts_) ||
      namer.weights_.size() != namer.texts_.size())
    refuse("its taught classes are damaged");
  namer.note_usual_sizes();
  return namer;
} catch (const std::logic_error&) {
  refuse("its taught classes are damaged");
} catch (const Json::exception& error) {
  refuse("its taught classes are damaged: {}", error.what());
}

}  // namespace pathvg::objects
