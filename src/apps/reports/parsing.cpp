#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>

#include "apps/reports/report.h"
#include "base/core/strings.h"

namespace pathvg::reports {
namespace {

using Place = Attribute::Place;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

/// The length of a leading "1. " or "1) ", where `mark` is the point or the bracket; 0 if there is none.
size_t length_of_numbering(std::string_view line, char mark) {
  const size_t digits = std::ranges::find_if_not(line, is_digit) - line.begin();
  return digits > 0 && line.substr(digits).starts_with(std::string{mark, ' '}) ? digits + 2 : 0;
}

/// Where `wanted` first stands outside any brackets, or npos. The bracket of a sub-point, as in "1)", closes nothing.
size_t find_outside_brackets(std::string_view text, std::string_view wanted) {
  for (size_t place = 0, depth = 0; place < text.size(); ++place) {
    if (depth == 0 && text.substr(place).starts_with(wanted)) return place;
    if (text[place] == '(') ++depth;
    if (text[place] == ')' && depth > 0) --depth;
  }
  return std::string_view::npos;
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  for (size_t comma = 0; (comma = find_outside_brackets(text, ", ")) != std::string_view::npos;) {
    parts.push_back(trim(text.substr(0, comma)));
    text.remove_prefix(comma + 2);
  }
  parts.push_back(trim(text));
  return parts;
}

/// Reads "Mitoses: 1", or words that end in a number, as "grade II" and "Gleason's score 7 (3+4)" do.
std::optional<Attribute> named_attribute(std::string_view text, Place place) {
  const auto divided = [&](size_t key_end, size_t value_start, const char* joint) {
    const std::string name(trim(text.substr(0, key_end)));
    return Attribute{ascii_lower(name), std::string(trim(text.substr(value_start))), name + joint, place};
  };
  if (const size_t colon = find_outside_brackets(text, ":"); colon != std::string_view::npos)
    return divided(colon, colon + 1, ": ");
  for (size_t space = text.find(' '); space != std::string_view::npos; space = text.find(' ', space + 1)) {
    const std::string_view rest = text.substr(space + 1);
    const bool is_roman = rest.size() <= 4 && ascii_lower(rest).find_first_not_of("iv") == std::string::npos;
    if (is_digit(rest[0]) || is_roman) return divided(space, space + 1, " ");
  }
  return std::nullopt;
}

/// An attribute of any form. One that does not name itself gets a key from its words.
Attribute any_attribute(std::string_view text, Place place) {
  const std::string lower = ascii_lower(text);
  for (const std::string word : {"with", "without"}) {
    if (lower.starts_with(word + ' '))
      return {word, std::string(text.substr(word.size() + 1)), std::string(text.substr(0, word.size() + 1)), place};
  }
  if (std::optional<Attribute> named = named_attribute(text, place)) return *named;
  const bool is_grade = lower.ends_with(" grade") || (lower.size() == 2 && lower[0] == 'g' && is_digit(lower[1]));
  const char* key = is_grade ? "grade" : lower.ends_with("differentiated") ? "differentiation" : "description";
  return {key, std::string(text), "", place};
}

/// Takes the attributes off the end of a part between commas, and returns the words before them.
std::string_view take_trailing_attributes(std::string_view part, std::vector<Attribute>& attributes) {
  const size_t with = std::min(find_outside_brackets(part, " with "), find_outside_brackets(part, " without "));
  if (with != std::string_view::npos) {
    const std::string_view words = take_trailing_attributes(part.substr(0, with), attributes);
    attributes.push_back(any_attribute(part.substr(with + 1), Place::after_space));
    return words;
  }
  // Brackets that name no attribute, as in "7 (3+4)" or "in situ (AIS)", belong to the words before them.
  const size_t open = part.rfind(" (");
  if (open == std::string_view::npos || !part.ends_with(')')) return part;
  std::vector<Attribute> inside;
  for (const std::string_view text : split_at_commas(part.substr(open + 2, part.size() - open - 3))) {
    const std::optional<Attribute> named = named_attribute(text, Place::in_brackets);
    if (!named) return part;
    inside.push_back(*named);
  }
  attributes.insert(attributes.end(), inside.begin(), inside.end());
  return part.substr(0, open);
}

/// A finding's text with its continuation lines joined, and the lines of its list of attributes.
struct FindingLines {
  std::string text;
  std::vector<std::string> listed = {};
};

Finding parse_finding(const FindingLines& lines) {
  Finding finding;
  for (bool is_first = true; const std::string_view part : split_at_commas(lines.text)) {
    std::vector<Attribute> trailing;
    const std::string_view words = take_trailing_attributes(part, trailing);
    if (std::exchange(is_first, false)) {
      finding.name = words;
    } else {
      finding.attributes.push_back(any_attribute(words, Place::after_comma));
    }
    finding.attributes.insert(finding.attributes.end(), trailing.begin(), trailing.end());
  }
  for (const std::string& line : lines.listed) finding.attributes.push_back(any_attribute(line, Place::own_line));
  std::map<std::string, int> uses;
  for (Attribute& attribute : finding.attributes) {
    // The loop goes round again only if the numbered key is also one that the report spells out.
    for (int use = 0; (use = ++uses[attribute.key]) > 1;) attribute.key += fmt::format(" ({})", use);
  }
  return finding;
}

/// If the first line is "Organ, procedure;", this fills in those two, and leaves in `lines` whatever follows.
void take_heading(std::vector<std::string>& lines, Report& report) {
  std::string& first = lines[0];
  const size_t comma = first.find(',');
  const size_t semicolon = find_outside_brackets(first, ";");
  const bool has_semicolon = semicolon != std::string::npos && semicolon > comma;
  // Without the semicolon, only the lines below tell a heading from a finding such as "Carcinoma, grade 2".
  const bool lies_above_findings = lines.size() > 1 && !first.ends_with(',') && length_of_numbering(first, '.') == 0 &&
                                   !lines[1].starts_with("- ") && first.find_first_of(":(") == std::string::npos;
  if (comma == 0 || comma == std::string::npos || !(has_semicolon || lies_above_findings)) return;
  const size_t end = has_semicolon ? semicolon + 1 : first.size();
  report.organ = trim(first.substr(0, comma));
  report.procedure = trim(first.substr(comma + 1, end - comma - 1));
  first = std::string(trim(first.substr(end)));
  if (first.empty()) lines.erase(lines.begin());
}

bool continues_finding(const std::string& line, const FindingLines& above) {
  return line.starts_with("with ") || length_of_numbering(line, ')') > 0 || above.text.ends_with(',') ||
         above.text.ends_with(" with") || (above.text[0] < 'a' && line[0] >= 'a' && line[0] <= 'z');
}

}  // namespace

Report parse_report(std::string_view text) {
  std::string unix_text(text);
  std::ranges::replace(unix_text, '\r', '\n');
  std::vector<std::string> lines;
  std::ranges::transform(split(unix_text, '\n'), std::back_inserter(lines), single_spaced);
  std::erase(lines, "");
  Report report;
  if (!lines.empty()) take_heading(lines, report);

  std::vector<FindingLines> findings;
  for (const std::string& line : lines) {
    const std::string start = ascii_lower(line.substr(0, 5));
    if (!report.note.empty() || start == "note)" || start == "note:") {
      report.note += (report.note.empty() ? "" : " ") + line;
    } else if (const size_t numbering = length_of_numbering(line, '.'); numbering > 0) {
      report.is_numbered = true;
      findings.push_back({line.substr(numbering)});
    } else if (!findings.empty() && line.starts_with("- ")) {
      findings.back().listed.push_back(line.substr(2));
    } else if (!findings.empty() && continues_finding(line, findings.back())) {
      (findings.back().listed.empty() ? findings.back().text : findings.back().listed.back()) += " " + line;
    } else {
      findings.push_back({line});
    }
  }
  std::ranges::transform(findings, std::back_inserter(report.findings), parse_finding);
  if (words_of(report.printed()) != words_of(text)) report.whole = text;
  return report;
}

}  // namespace pathvg::reports
