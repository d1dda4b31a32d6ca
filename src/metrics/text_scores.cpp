#include "pathvg/metrics/text_scores.h"

#include <algorithm>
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

}  // namespace pathvg::metrics
