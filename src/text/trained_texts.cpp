#include "pathvg/text/trained_texts.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ranges>

#include "pathvg/core/strings.h"
#include "pathvg/text/glossary.h"

namespace pathvg::text {
namespace {

Json threshold_to_json(const Threshold& threshold) {
  return {{"threshold", threshold.value},
          {"precision", threshold.precision},
          {"recall", threshold.recall},
          {"targets", threshold.targets}};
}

Threshold threshold_from_json(const Json& json) {
  return {json.at("threshold"), json.at("precision"), json.at("recall"), json.at("targets")};
}

}  // namespace

std::string text_key(std::string_view spelling) {
  const std::string text = with_plain_spaces(spelling);
  // In names such as CD8+ and CD8-, or grade 3+4, the signs carry the meaning, and so does the point in 1.5.
  const auto is_digit_at = [&](size_t i) { return i < text.size() && text[i] >= '0' && text[i] <= '9'; };
  const auto is_word_at = [&](size_t i) { return i < text.size() && !letters_and_digits(text.substr(i, 1)).empty(); };
  std::string key;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool has_meaning = std::string_view("+<>").find(text[i]) != std::string_view::npos ||
                             (text[i] == '-' && !is_word_at(i + 1)) || (text[i] == '.' && is_digit_at(i + 1));
    if (has_meaning || is_word_at(i)) key += text[i];
  }
  return ascii_lower(key);
}

std::optional<Threshold> Thresholds::find(std::string_view text) const {
  const std::string key = text_key(text);
  for (const auto& [known, threshold] : by_text) {
    if (text_key(known) == key) return threshold;
  }
  return shared;
}

Json Thresholds::to_json() const {
  Json json = {{"shared", shared ? threshold_to_json(*shared) : Json()}, {"by_text", Json::object()}};
  for (const auto& [text, threshold] : by_text) json["by_text"][text] = threshold_to_json(threshold);
  return json;
}

Thresholds Thresholds::from_json(const Json& json) {
  Thresholds thresholds;
  if (!json.at("shared").is_null()) thresholds.shared = threshold_from_json(json["shared"]);
  for (const auto& [text, threshold] : json.at("by_text").items())
    thresholds.by_text[text] = threshold_from_json(threshold);
  return thresholds;
}

std::optional<std::string> TrainedTexts::doubt_about(const std::string& text) const {
  const std::vector<std::string> asked = content_words(text);
  std::vector<std::string> unseen;
  std::ranges::copy_if(asked, std::back_inserter(unseen), [&](const auto& word) { return !words.contains(word); });
  // A model of a few classes takes "Red blood cell" for the "White blood cell" that it knows.
  constexpr int most_classes = 20;
  const bool is_mostly_known = 2 * unseen.size() < asked.size() && std::cmp_greater(count, most_classes);
  if (words.empty() || unseen.empty() || is_mostly_known) return std::nullopt;
  return fmt::format(
      "\"{}\" is unlike the texts that this model was trained on, so its boxes and confidences may mean nothing; it "
      "knows texts such as \"{}\", and pathvg info lists more",
      text, fmt::join(commonest | std::views::take(3) | std::views::keys, "\", \""));
}

Json TrainedTexts::to_json() const {
  return {{"commonest", commonest}, {"count", count}, {"words", words}, {"has_negatives", has_negatives}};
}

TrainedTexts TrainedTexts::from_json(const Json& json) {
  return {json.at("commonest"), json.at("count"), json.at("words").get<std::set<std::string>>(),
          json.at("has_negatives")};
}

}  // namespace pathvg::text
