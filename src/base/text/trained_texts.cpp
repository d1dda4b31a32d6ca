#include "base/text/trained_texts.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ranges>

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/text/glossary.h"
#include "base/text/position_words.h"

namespace pathvg::text {
namespace {

constexpr size_t most_classes = 20;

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

bool TrainedTexts::is_class_list() const {
  constexpr size_t handful = 8;
  if (count == 0 || count > commonest.size() || (count > most_classes && !has_negatives)) return false;
  size_t boxes = 0;
  std::set<std::string> own_words;
  for (const auto& [text, its_boxes] : commonest) {
    if (!has_negatives && names_part_of_image(text)) return false;
    boxes += its_boxes;
    for (const std::string& word : content_words(text)) own_words.insert(word);
  }
  // Further words come from rows with several wordings, which teach a model more texts than are listed here.
  return std::ranges::includes(own_words, words) && (boxes >= 2 * count || (has_negatives && count <= handful));
}

std::optional<std::string> TrainedTexts::find(const std::string& text) const {
  const std::string key = text_key(text);
  for (const char* ending : {"", "s", "es"}) {
    for (const auto& [taught, boxes] : commonest) {
      if (const std::string own = text_key(taught); key == own + ending || key + ending == own) return taught;
    }
  }
  return std::nullopt;
}

std::string TrainedTexts::as_taught(const std::string& text) const {
  if (!is_class_list()) return text;
  if (const std::optional<std::string> taught = find(text)) return *taught;
  refuse("this model was not taught \"{}\"; it knows only \"{}\"", text,
         fmt::join(commonest | std::views::keys, "\", \""));
}

bool TrainedTexts::exclude_each_other(const std::string& one, const std::string& other) const {
  const std::optional<std::string> first = find(one);
  const std::optional<std::string> second = find(other);
  // Only a model that was told where a class is absent has learnt to tell its classes apart.
  return has_negatives && first && second && first != second && !compatible.contains({*first, *second}) &&
         !compatible.contains({*second, *first}) && is_class_list();
}

std::vector<std::string> TrainedTexts::with_rivals(std::vector<std::string> texts) const {
  const std::vector<std::string> asked = texts;
  for (const std::string& taught : commonest | std::views::keys) {
    const auto is_it = [&](const std::string& text) { return find(text) == taught; };
    const auto is_excluded = [&](const std::string& text) { return exclude_each_other(text, taught); };
    if (has_negatives && std::ranges::none_of(asked, is_it) && std::ranges::any_of(asked, is_excluded))
      texts.push_back(taught);
  }
  return texts;
}

std::optional<std::string> TrainedTexts::doubt_about(const std::string& text) const {
  const std::vector<std::string> asked = content_words(text);
  std::vector<std::string> unseen;
  std::ranges::copy_if(asked, std::back_inserter(unseen), [&](const auto& word) { return !words.contains(word); });
  const bool is_mostly_known = 2 * unseen.size() < asked.size() && count > most_classes;
  if (words.empty() || unseen.empty() || is_mostly_known || find(text)) return std::nullopt;
  return fmt::format(
      "\"{}\" is unlike the texts that this model was trained on, so its boxes and confidences may mean nothing; it "
      "knows texts such as \"{}\", and pathvg info lists more",
      text, fmt::join(commonest | std::views::take(3) | std::views::keys, "\", \""));
}

Json TrainedTexts::to_json() const {
  Json pairs = Json::array();
  for (const auto& [one, other] : compatible) pairs.push_back(Json::array({one, other}));
  return {{"commonest", commonest},
          {"count", count},
          {"words", words},
          {"has_negatives", has_negatives},
          {"compatible", pairs}};
}

TrainedTexts TrainedTexts::from_json(const Json& json) {
  return {json.at("commonest"), json.at("count"), json.at("words").get<std::set<std::string>>(),
          json.at("has_negatives"), json.value("compatible", decltype(compatible)())};
}

}  // namespace pathvg::text
