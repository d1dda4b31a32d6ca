#include "pathvg/text/position_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "pathvg/core/strings.h"

namespace pathvg {
namespace {

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

/// Bytes past ASCII count as separators: in this field's English they are dashes and quotes.
bool is_letter(char letter) { return is_capital(letter) || (letter >= 'a' && letter <= 'z'); }

/// Runs of letters and runs of everything else, which together make the text.
std::vector<std::string_view> letter_runs(std::string_view text) {
  std::vector<std::string_view> runs;
  while (!text.empty()) {
    size_t length = 1;
    while (length < text.size() && is_letter(text[length]) == is_letter(text[0])) ++length;
    runs.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return runs;
}

/// Each word that a left-right flip changes, with what it becomes.
const std::map<std::string, std::string>& mirrored_words() {
  static const auto words = [] {
    std::map<std::string, std::string> table;
    const auto pair_up = [&](const std::string& a, const std::string& b) { table.insert({{a, b}, {b, a}}); };
    for (const std::string suffix : {"", "most", "ward", "wards", "hand", "side", "sided"}) {
      for (const std::string prefix : {"", "upper", "lower", "top", "bottom", "mid", "center", "centre"}) {
        pair_up(fmt::format("{}left{}", prefix, suffix), fmt::format("{}right{}", prefix, suffix));
      }
    }
    for (const std::string suffix : {"", "ern", "ward", "wards", "ernmost"}) {
      for (const std::string prefix : {"", "north", "south"}) {
        pair_up(fmt::format("{}west{}", prefix, suffix), fmt::format("{}east{}", prefix, suffix));
      }
    }
    return table;
  }();
  return words;
}

bool is_position_word(const std::string& word) {
  static const std::set<std::string> others = {
      "top", "topmost", "upper", "uppermost", "up", "upward", "upwards", "above", "superior", "superiorly",
      "bottom", "bottommost", "lower", "lowermost", "lowest", "down", "downward", "downwards", "below", "beneath",
      "inferior", "inferiorly", "center", "centre", "centered", "centred", "central", "centrally", "middle", "mid",
      "midline", "corner", "corners", "edge", "edges", "side", "sides", "border", "margin", "periphery", "peripheral",
      "peripherally", "quadrant", "quadrants", "half", "lateral", "laterally", "medial", "north", "northern", "south",
      "southern", "clock"};
  return mirrored_words().contains(word) || others.contains(word);
}

std::string in_case_of(std::string_view model, std::string word) {
  const size_t capitals = std::ranges::all_of(model, is_capital) ? word.size() : static_cast<size_t>(is_capital(model[0]));
  for (size_t i = 0; i < capitals; ++i) word[i] = static_cast<char>(word[i] - 'a' + 'A');
  return word;
}

}  // namespace

bool names_position(std::string_view text) { return std::ranges::any_of(letter_runs(text), is_position_word, ascii_lower); }

std::string mirror_text(std::string_view text) {
  std::string mirrored;
  for (const std::string_view run : letter_runs(text)) {
    const auto found = mirrored_words().find(ascii_lower(run));
    mirrored += found == mirrored_words().end() ? std::string(run) : in_case_of(run, found->second);
  }
  return mirrored;
}

}  // namespace pathvg
