#include "apps/reports/report.h"

#include <fmt/format.h>

#include "base/text/unicode.h"

namespace pathvg::reports {

std::string Finding::printed() const {
  using enum Attribute::Place;
  std::string text = name;
  bool is_open = false;
  for (const Attribute& attribute : attributes) {
    const bool was_open = std::exchange(is_open, attribute.place == in_brackets);
    if (was_open && !is_open) text += ')';
    switch (attribute.place) {
      case after_comma: text += ", "; break;
      case after_space: text += ' '; break;
      case in_brackets: text += was_open ? ", " : " ("; break;
      case own_line: text += "\n  - "; break;
    }
    text += attribute.lead + attribute.value;
  }
  return is_open ? text + ')' : text;
}

std::string Report::printed() const {
  if (!whole.empty()) return whole;
  std::string text = organ.empty() ? "" : fmt::format("{}, {}", organ, procedure);
  for (size_t number = 1; const Finding& finding : findings) {
    if (!text.empty()) text += "\n  ";
    text += (is_numbered ? fmt::format("{}. ", number++) : "") + finding.printed();
  }
  if (!note.empty()) text += (text.empty() ? "" : "\n\n") + note;
  return text;
}

std::string slot_key(std::string_view value) {
  std::u32string key = text::composed_lower_case(value);
  std::erase_if(key, [](char32_t point) { return text::class_of(point) == text::CharacterClass::space; });
  return text::to_utf8(key.substr(0, key.find_last_not_of(U".,;") + 1));
}

}  // namespace pathvg::reports
