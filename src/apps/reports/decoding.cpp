#include "apps/reports/decoding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace pathvg::reports {
namespace {

/// A range leaves out at most this probability at each end.
constexpr double range_tail = 0.05;
/// A measurement is written only if its range covers at most this share of all that training saw.
constexpr double widest_written_range = 1.0 / 3;
/// With fewer examples, neither a range nor the extremes that were seen mean much.
constexpr size_t fewest_examples_of_a_number = 20;
constexpr double least_probability_considered = 0.1;

std::vector<double> softmax(std::vector<double> scores, double temperature) {
  const double highest = std::ranges::max(scores);
  for (double& score : scores) score = std::exp((score - highest) / temperature);
  const double sum = std::accumulate(scores.begin(), scores.end(), 0.0);
  for (double& score : scores) score /= sum;
  return scores;
}

size_t index_of_highest(const std::vector<double>& values) { return std::ranges::max_element(values) - values.begin(); }

class Decoder {
 public:
  Decoder(const Vocabulary& vocabulary, std::span<const float> logits, const Temperatures& temperatures)
      : vocabulary_(&vocabulary), logits_(logits), temperatures_(temperatures) {}

  [[nodiscard]] Draft draft() const {
    const std::vector<double> of_organs = probabilities(Vocabulary::organ_choice, temperatures_.organ);
    const KnownOrgan& organ = vocabulary_->organs()[index_of_highest(of_organs)];
    Draft draft{.report = {},
                .organ = likeliest(Vocabulary::organ_choice, temperatures_.organ),
                .procedure = likeliest(organ.procedure_choice, temperatures_.procedure),
                .note = likeliest(organ.note_choice, temperatures_.attribute),
                .findings = {},
                .also_considered = {}};
    draft.report = {.organ = draft.organ.value, .procedure = draft.procedure.value, .note = draft.note.value};
    const std::vector<double> of_findings = finding_probabilities(of_organs);
    const auto named = [&](int index) {
      return DraftFinding{index, {vocabulary_->findings()[index].name, of_findings[index]}};
    };
    const std::vector<int>& chosen = organ.combinations[index_of_highest(combination_probabilities(organ))];
    const auto is_unnamed = [&](int index) { return vocabulary_->findings()[index].name.empty(); };
    for (const int index : chosen) {
      if (!is_unnamed(index))
        draft.report.findings.push_back(add_attributes(draft.findings.emplace_back(named(index)), organ));
    }
    draft.has_unnamed_finding = draft.findings.size() < chosen.size();
    draft.report.is_numbered = draft.findings.size() > 1;
    for (int index = 0; index < std::ssize(of_findings); ++index) {
      if (of_findings[index] >= least_probability_considered && !is_unnamed(index) &&
          std::ranges::count(chosen, index) == 0 && std::ranges::count(organ.variants, index, &Variant::finding) > 0)
        draft.also_considered.push_back(named(index));
    }
    std::ranges::stable_sort(draft.also_considered, std::greater(),
                             [](const DraftFinding& one) { return one.slot.confidence; });
    return draft;
  }

 private:
  [[nodiscard]] std::span<const float> logits_of(int choice) const {
    const Choice& known = vocabulary_->choices()[choice];
    return logits_.subspan(known.first_logit, known.values.size());
  }

  [[nodiscard]] std::vector<double> probabilities(int choice, double temperature) const {
    const std::span<const float> own = logits_of(choice);
    return softmax({own.begin(), own.end()}, temperature);
  }

  [[nodiscard]] DraftSlot likeliest(int choice, double temperature) const {
    std::vector<double> shares = probabilities(choice, temperature);
    const std::vector<std::string>& values = vocabulary_->choices()[choice].values;
    // The phrases that were too rare to keep are all written as nothing, so they count together.
    const size_t nothing = std::ranges::find(values, "") - values.begin();
    for (size_t value = nothing + 1; value < values.size(); ++value) {
      if (values[value].empty()) shares[nothing] += std::exchange(shares[value], 0);
    }
    return {values[index_of_highest(shares)], std::ranges::max(shares), shares.size() == 1};
  }

  /// If findings were independent, a set's log probability would be the sum of its members' logits, plus a constant.
  [[nodiscard]] std::vector<double> combination_probabilities(const KnownOrgan& organ) const {
    std::vector<double> scores;
    for (const std::vector<int>& combination : organ.combinations) {
      double& score = scores.emplace_back(0);
      for (const int finding : combination) score += logits_[finding];
    }
    return softmax(std::move(scores), temperatures_.finding);
  }

  /// Doubt about the organ lowers the probability of the findings that only this organ has.
  [[nodiscard]] std::vector<double> finding_probabilities(const std::vector<double>& of_organs) const {
    std::vector<double> of_findings(vocabulary_->findings().size());
    for (size_t index = 0; const KnownOrgan& organ : vocabulary_->organs()) {
      const std::vector<double> shares = combination_probabilities(organ);
      for (size_t combination = 0; combination < shares.size(); ++combination) {
        for (const int finding : organ.combinations[combination])
          of_findings[finding] += of_organs[index] * shares[combination];
      }
      ++index;
    }
    for (double& probability : of_findings) probability = std::min(probability, 1.0);
    return of_findings;
  }

  /// Fills in the draft's attributes, and returns the finding as the report has it.
  Finding add_attributes(DraftFinding& draft, const KnownOrgan& organ) const {
    const std::vector<KnownAttribute>& known = vocabulary_->findings()[draft.index].attributes;
    std::vector<const Variant*> variants;
    std::vector<double> scores;
    for (const Variant& variant : organ.variants) {
      if (variant.finding != draft.index) continue;
      variants.push_back(&variant);
      double& score = scores.emplace_back(0);
      for (size_t i = 0; i < known.size(); ++i) score += logits_of(known[i].choice)[variant.values[i]];
    }
    const std::vector<double> shares = softmax(std::move(scores), temperatures_.attribute);
    const Variant& best = *variants[index_of_highest(shares)];
    Finding finding{draft.slot.value};
    for (Attribute attribute : best.attributes) {
      const size_t i = std::ranges::find(known, attribute.key, &KnownAttribute::key) - known.begin();
      DraftAttribute& own = draft.attributes.emplace_back(DraftAttribute{attribute.key, {attribute.value, 0}});
      size_t examples = 0;
      for (size_t other = 0; other < variants.size(); ++other) {
        if (variants[other]->values[i] != best.values[i]) continue;
        own.slot.confidence += shares[other];
        examples += variants[other]->examples;
      }
      own.slot.confidence = std::min(own.slot.confidence, 1.0);
      if (attribute.value == some_number && known[i].number_choice >= 0) measure(own, known[i].number_choice, best, i);
      if (own.range ? own.range->low.empty()
                    : attribute.value.empty() || is_copied_number(attribute, known[i].choice, examples))
        own = {own.key, {"", 0}, {}, true};
      attribute.value = own.slot.value;
      if (!own.is_left_out) finding.attributes.push_back(std::move(attribute));
    }
    return finding;
  }

  /// A value such as "38 x 36 mm" is no plain measurement, and can only be chosen among those of other patients. Unlike
  /// a grade, it is rare, or one of many.
  [[nodiscard]] bool is_copied_number(const Attribute& attribute, int choice, size_t examples) const {
    constexpr size_t fewest_examples_of_a_grade = 3;
    const auto has_number = [](const std::string& value) {
      // The "1)" of a list of sub-points is no number.
      return value.find_first_of("0123456789") != std::string::npos && !value.starts_with("1) ");
    };
    return has_number(attribute.value) &&
           (examples < fewest_examples_of_a_grade ||
            std::cmp_greater(std::ranges::count_if(vocabulary_->choices()[choice].values, has_number), most_grades));
  }

  /// The value is the median. It is left out if it is too vague, or if it contradicts the other attributes, as 80% of
  /// Gleason pattern 4 would a score of 3+4.
  void measure(DraftAttribute& attribute, int number_choice, const Variant& variant, size_t place) const {
    const Choice& choice = vocabulary_->choices()[number_choice];
    std::vector<double> up_to = probabilities(number_choice, temperatures_.number);
    std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
    const auto quantile = [&](double share) {
      return std::lower_bound(up_to.begin(), up_to.end() - 1, share) - up_to.begin();
    };
    const auto [low, median, high] = std::array{quantile(range_tail), quantile(0.5), quantile(1 - range_tail)};
    const auto [least, greatest] = variant.seen_numbers[place];
    const double widest = widest_written_range * (choice.numbers.back() - choice.numbers.front());
    attribute.is_left_out = choice.examples < fewest_examples_of_a_number ||
                            choice.numbers[high] - choice.numbers[low] > widest ||
                            (variant.examples >= fewest_examples_of_a_number && (median < least || median > greatest));
    attribute.range = {choice.values[low], choice.values[high]};
    attribute.slot.value = attribute.is_left_out ? "" : choice.values[median];
    attribute.slot.confidence *= std::min(1.0, up_to[high] - (low > 0 ? up_to[low - 1] : 0));
  }

  const Vocabulary* vocabulary_;
  std::span<const float> logits_;
  Temperatures temperatures_;
};

}  // namespace

Draft write_draft(const Vocabulary& vocabulary, std::span<const float> logits, const Temperatures& temperatures) {
  return Decoder(vocabulary, logits, temperatures).draft();
}

}  // namespace pathvg::reports
