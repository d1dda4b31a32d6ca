#include "data/metrics/text_scores.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

namespace pathvg::metrics {
namespace {

/// How often the text has each run of `length` words.
std::map<std::vector<std::string>, size_t> count_ngrams(Words text, size_t length) {
  std::map<std::vector<std::string>, size_t> counts;
  for (size_t first = 0; first + length <= text.size(); ++first) {
    const Words run = text.subspan(first, length);
    ++counts[{run.begin(), run.end()}];
  }
  return counts;
}

}  // namespace

size_t longest_common_subsequence(Words reference, Words candidate) {
  // lengths[j] is the answer for the reference so far, and the candidate's first j words.
  std::vector<size_t> lengths(candidate.size() + 1);
  for (const std::string& word : reference) {
    for (size_t j = 1, diagonal = 0; j <= candidate.size(); ++j)
      diagonal =
          std::exchange(lengths[j], word == candidate[j - 1] ? diagonal + 1 : std::max(lengths[j], lengths[j - 1]));
  }
  return lengths.back();
}

double reg_rouge(Words reference, Words candidate) {
  const size_t common = longest_common_subsequence(reference, candidate);
  return common == 0 ? 0 : 2.0 * static_cast<double>(common) / static_cast<double>(reference.size() + candidate.size());
}

double reg_bleu(Words reference, Words candidate) {
  auto in_reference = count_ngrams(reference, 4);
  size_t matched = 0;
  size_t all = 0;
  for (const auto& [run, count] : count_ngrams(candidate, 4)) {
    matched += count * std::min(count, in_reference[run]);
    all += count;
  }
  return all == 0 ? 0 : static_cast<double>(matched) / static_cast<double>(all);
}

double coco_rouge(Words reference, Words candidate) {
  constexpr double beta_squared = 1.2 * 1.2;
  const auto common = static_cast<double>(longest_common_subsequence(reference, candidate));
  if (common == 0) return 0;
  const double precision = common / static_cast<double>(candidate.size());
  const double recall = common / static_cast<double>(reference.size());
  return (1 + beta_squared) * precision * recall / (recall + beta_squared * precision);
}

void CorpusBleu::add(Words reference, Words candidate) {
  reference_length_ += static_cast<double>(reference.size());
  for (size_t order = 0; order < matched_.size(); ++order) {
    auto in_reference = count_ngrams(reference, order + 1);
    for (const auto& [run, count] : count_ngrams(candidate, order + 1)) {
      matched_[order] += static_cast<double>(std::min(count, in_reference[run]));
      guessed_[order] += static_cast<double>(count);
    }
  }
}

std::array<double, 4> CorpusBleu::scores() const {
  // The package adds these two to every ratio, in place of a test for zero.
  const auto ratio = [](double above, double below) { return (above + 1e-15) / (below + 1e-9); };
  const double brevity = std::exp(std::min(0.0, 1 - 1 / ratio(guessed_[0], reference_length_)));
  std::array<double, 4> scores{};
  double product = 1;
  for (size_t order = 0; order < scores.size(); ++order) {
    product *= ratio(matched_[order], guessed_[order]);
    scores[order] = brevity * std::pow(product, 1 / static_cast<double>(order + 1));
  }
  return scores;
}

}  // namespace pathvg::metrics
