#pragma once

#include <array>
#include <span>
#include <string>

// Scores of a text against a reference, both already divided into words.

namespace pathvg::metrics {

using Words = std::span<const std::string>;

/// The length of the longest sequence of words that both texts have in the same order, with or without gaps.
size_t longest_common_subsequence(Words reference, Words candidate);

/// The ROUGE of the REG 2025 challenge: twice that length, over the sum of the texts' lengths. It is 0 for two empty
/// texts.
double reg_rouge(Words reference, Words candidate);

/// The BLEU of that challenge, which is not the standard one. It counts only runs of four words, and weights each by
/// how often the candidate has it. So it is 0 for a shorter candidate, and can pass 1.
double reg_bleu(Words reference, Words candidate);

/// ROUGE-L as the COCO caption package has it, with a beta of 1.2.
double coco_rouge(Words reference, Words candidate);

/// BLEU-1 to BLEU-4 over a whole corpus, as that package has them.
class CorpusBleu {
 public:
  void add(Words reference, Words candidate);
  [[nodiscard]] std::array<double, 4> scores() const;

 private:
  std::array<double, 4> matched_{};
  std::array<double, 4> guessed_{};
  double reference_length_ = 0;
};

}  // namespace pathvg::metrics
