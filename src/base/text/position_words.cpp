#include "base/text/position_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <regex>
#include <set>
#include <vector>

#include "base/core/strings.h"

namespace pathvg::text {
namespace {

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

/// Bytes past ASCII count as separators: in this field's English they are dashes and quotes.
bool is_letter(char letter) { return is_capital(letter) || (letter >= 'a' && letter <= 'z'); }

/// Splits the text into runs of letters and runs of everything else. Joined again, they make the text.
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
      "top",        "topmost",      "upper",    "uppermost",  "up",       "upward",     "upwards",   "above",
      "superior",   "superiorly",   "bottom",   "bottommost", "lower",    "lowermost",  "lowest",    "down",
      "downward",   "downwards",    "below",    "beneath",    "inferior", "inferiorly", "center",    "centre",
      "centered",   "centred",      "central",  "centrally",  "middle",   "mid",        "midline",   "corner",
      "corners",    "edge",         "edges",    "side",       "sides",    "border",     "margin",    "periphery",
      "peripheral", "peripherally", "quadrant", "quadrants",  "half",     "lateral",    "laterally", "medial",
      "north",      "northern",     "south",    "southern",   "clock"};
  return mirrored_words().contains(word) || others.contains(word);
}

/// Capitalises the lower-case `word` as `model` is: wholly, in its first letter, or not at all.
std::string in_case_of(std::string_view model, std::string word) {
  const size_t capitals =
      std::ranges::all_of(model, is_capital) ? word.size() : static_cast<size_t>(is_capital(model[0]));
  for (size_t i = 0; i < capitals; ++i) word[i] = static_cast<char>(word[i] - 'a' + 'A');
  return word;
}

/// Each family has the words for left, right, up and down, in that order. A word that is in two families is taken to
/// belong to the first.
constexpr std::array<std::array<std::string_view, 4>, 7> direction_families{{
    {"left", "right", "top", "bottom"},
    {"left", "right", "upper", "lower"},
    {"leftmost", "rightmost", "topmost", "bottommost"},
    {"leftmost", "rightmost", "uppermost", "lowermost"},
    {"leftward", "rightward", "upward", "downward"},
    {"leftwards", "rightwards", "upwards", "downwards"},
    {"west", "east", "north", "south"},
}};

struct Direction {
  size_t family = 0;
  // The index in the family: 0 is left, 1 right, 2 up and 3 down.
  size_t way = 0;

  [[nodiscard]] bool is_vertical() const { return way >= 2; }
  [[nodiscard]] std::string word() const { return std::string(direction_families[family][way]); }

  [[nodiscard]] Direction turned(Symmetry symmetry) const {
    // Bit 1 of `way` is the axis, which a transpose changes. Bit 0 is the end of that axis, which a flip changes.
    Direction result{family, symmetry.transpose ? way ^ 2 : way};
    if (result.is_vertical() ? symmetry.flip_y : symmetry.flip_x) result.way ^= 1;
    return result;
  }
};

std::optional<Direction> direction_of(std::string_view word) {
  const std::string lower = ascii_lower(word);
  for (size_t family = 0; family < direction_families.size(); ++family) {
    for (size_t way = 0; way < 4; ++way) {
      if (direction_families[family][way] == lower) return Direction{family, way};
    }
  }
  return std::nullopt;
}

/// A clock face or a sense of rotation is made false by any flip.
bool prevents_flipping(const std::string& word) {
  return word.ends_with("clockwise") || word == "clock" || word == "oclock";
}

bool prevents_turning(const std::string& word) {
  static const std::set<std::string> others = {"up",         "down",       "above",    "below",      "beneath",
                                               "lowest",     "highest",    "superior", "superiorly", "inferior",
                                               "inferiorly", "northern",   "southern", "horizontal", "horizontally",
                                               "vertical",   "vertically", "diagonal", "diagonally"};
  return others.contains(word) || (mirrored_words().contains(word) && !direction_of(word));
}

}  // namespace

bool names_position(std::string_view text) {
  return std::ranges::any_of(letter_runs(text), is_position_word, ascii_lower);
}

PlacedText split_off_position(std::string_view text) {
  static const std::regex position(
      R"([\s,(]*(?:\b(?:located|situated) )?(?:\b(?:in|at|on|near|towards?) )?(?:\bthe )?)"
      R"((?:\b((?:upper|lower|top|bottom)[- ]?(?:left|right)|\w+most)\b(?: (?:corner|quadrant|part|area|region))?|)"
      R"((?:, ?|\bthe )(left|right|upper|lower|top|bottom|cent(?:er|re)|middle)(?: (?:half|side|part|area|region))?(?= of the (?:image|slide|field)|\s*[.,)]|\s*$)))"
      R"((?: of the (?:image|slide|field))?(?! of\b)\)?)",
      std::regex::icase);
  constexpr size_t longest_sentence = 1000;  // std::regex recurses for each character.
  const std::string whole(text);
  std::smatch found;
  if (whole.size() > longest_sentence || !names_part_of_image(text) || !std::regex_search(whole, found, position))
    return {whole};
  const std::string words = ascii_lower(found.str(1) + found.str(2));
  const auto says = [&](const char* word) { return words.find(word) != std::string::npos; };
  Box where{says("right") ? 0.5 : 0, says("lower") || says("bottom") ? 0.5 : 0, says("left") ? 0.5 : 1,
            says("upper") || says("top") ? 0.5 : 1};
  if (says("cent") || says("middle")) where = {0.25, 0.25, 0.75, 0.75};
  const std::string what(trim(found.prefix().str() + found.suffix().str()));
  return where.area() == 1 || letters_and_digits(what).empty() ? PlacedText{whole} : PlacedText{what, where};
}

Symmetry allowed_symmetry(std::string_view text, Symmetry wanted) {
  const std::vector<std::string_view> runs = letter_runs(text);
  if (std::ranges::any_of(runs, prevents_flipping, ascii_lower)) return {};
  return std::ranges::any_of(runs, prevents_turning, ascii_lower) ? Symmetry{.flip_x = wanted.flip_x} : wanted;
}

std::string turn_text(std::string_view text, Symmetry symmetry) {
  const std::vector<std::string_view> runs = letter_runs(text);
  std::string turned;
  for (size_t i = 0; i < runs.size(); ++i) {
    const auto direction = direction_of(runs[i]);
    const auto next =
        i + 2 < runs.size() && (runs[i + 1] == " " || runs[i + 1] == "-") ? direction_of(runs[i + 2]) : std::nullopt;
    if (direction && next && symmetry.transpose && direction->is_vertical() != next->is_vertical()) {
      // A corner keeps its wording: "upper right" becomes "lower left", not "left bottom".
      turned += in_case_of(runs[i], Direction{direction->family, next->turned(symmetry).way}.word());
      turned += runs[i + 1];
      turned += in_case_of(runs[i + 2], Direction{next->family, direction->turned(symmetry).way}.word());
      i += 2;
    } else if (direction) {
      turned += in_case_of(runs[i], direction->turned(symmetry).word());
    } else if (const auto found = mirrored_words().find(ascii_lower(runs[i]));
               symmetry.flip_x && found != mirrored_words().end()) {
      turned += in_case_of(runs[i], found->second);
    } else {
      turned += runs[i];
    }
  }
  return turned;
}

bool names_part_of_image(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view run : letter_runs(text)) {
    if (is_letter(run[0])) words.push_back(ascii_lower(run));
  }
  const auto word_at = [&](size_t index) { return index < words.size() ? words[index] : ""; };
  for (size_t index = 0; const std::string& word : words) {
    const std::string owner = word_at(index + 2) == "the" ? word_at(index + 3) : word_at(index + 2);
    const bool is_of_image = word_at(index + 1) != "of" || owner == "image" || owner == "slide" || owner == "field";
    const bool stands_alone = index == 0 ? words.size() == 1 : words[index - 1] == "the";
    const bool is_centre = (word == "center" || word == "centre" || word == "middle") && stands_alone && is_of_image;
    const bool is_direction = direction_of(word) && word_at(index + 1) != "grade";
    if (is_centre || is_direction || word == "corner" || word == "quadrant" || mirrored_words().contains(word))
      return true;
    ++index;
  }
  return false;
}

}  // namespace pathvg::text
