#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/core/json.h"

namespace pathvg::text {

/// Two texts name the same thing if their keys are equal. Letter case, spaces and punctuation make no difference.
std::string text_key(std::string_view spelling);

/// The least confidence at which a box counts as found, and how that did on the held-out rows that it was fitted to.
struct Threshold {
  double value = 0;
  double precision = 0;
  double recall = 0;
  size_t targets = 0;  ///< The number of held-out boxes.
};

struct Thresholds {
  std::optional<Threshold> shared = {};           ///< For texts without their own. Absent if nothing was held out.
  std::map<std::string, Threshold> by_text = {};  ///< By the text as the training rows spell it.

  /// The text's own threshold, or else the shared one.
  [[nodiscard]] std::optional<Threshold> find(std::string_view text) const;
  [[nodiscard]] Json to_json() const;
  static Thresholds from_json(const Json& json);
};

/// What a model was asked in training. It is empty in checkpoints of version 1.
struct TrainedTexts {
  std::vector<std::pair<std::string, size_t>> commonest = {};  ///< Texts with their numbers of boxes, most first.
  size_t count = 0;                                            ///< How many different texts there were in all.
  std::set<std::string> words = {};                            ///< The content words of all of them.
  bool has_negatives = false;  ///< Whether the rows said of any image that a text is absent from it.

  /// The pairs of texts that were given to the same objects. Any other two classes exclude each other.
  std::set<std::pair<std::string, std::string>> compatible = {};

  /// Whether the texts are the names of a few classes, and not sentences. Such a model knows nothing of other texts.
  [[nodiscard]] bool is_class_list() const;
  /// The taught text that this one is, apart from letter case, punctuation and a plural.
  [[nodiscard]] std::optional<std::string> find(const std::string& text) const;
  /// The text to put to the model. For a list of classes it is the class's own spelling, and any other text is refused.
  [[nodiscard]] std::string as_taught(const std::string& text) const;
  /// Whether the two texts are classes of which no object can have both.
  [[nodiscard]] bool exclude_each_other(const std::string& one, const std::string& other) const;
  /// The texts, followed by every other class that excludes one of them.
  [[nodiscard]] std::vector<std::string> with_rivals(std::vector<std::string> texts) const;

  /// A warning if half of the text's content words never occurred in training, or any, if training had few texts.
  [[nodiscard]] std::optional<std::string> doubt_about(const std::string& text) const;
  [[nodiscard]] Json to_json() const;
  static TrainedTexts from_json(const Json& json);
};

}  // namespace pathvg::text
