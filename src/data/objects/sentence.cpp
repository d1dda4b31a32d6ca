#include "data/objects/sentence.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg::objects {
namespace {

using Words = std::span<const std::string>;

bool is_plural_of(const std::string& plural, const std::string& singular) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> endings{
      {{"", "s"}, {"", "es"}, {"y", "ies"}, {"us", "i"}, {"is", "es"}, {"um", "a"}, {"a", "ae"}}};
  return std::ranges::any_of(endings, [&](const auto& ending) {
    return singular.ends_with(ending.first) &&
           plural == singular.substr(0, singular.size() - ending.first.size()).append(ending.second);
  });
}

std::optional<std::string> name_among(const std::vector<std::string>& names, Words words) {
  const std::string key = text::text_key(fmt::format("{}", fmt::join(words, " ")));
  if (const auto same = std::ranges::find(names, key, text::text_key); same != names.end()) return *same;
  for (const std::string& name : names) {
    if (const std::string own = text::text_key(name); is_plural_of(key, own) || is_plural_of(own, key)) return name;
  }
  return std::nullopt;
}

std::optional<Measure> measure_called(std::string name) {
  name = std::regex_replace(letters_and_digits(name), std::regex("^hae|um2?$"), "");
  if (name == "matoxylin") return hematoxylin;
  for (size_t measure = 0; measure < measure_names.size(); ++measure) {
    const std::string own = letters_and_digits(measure_names[measure]);
    if (own == name || own == name + "um" || own == name + "um2") return static_cast<Measure>(measure);
  }
  return std::nullopt;
}

/// A clause without its `other`, and the number of words that it has taken so far.
std::optional<std::pair<Clause, size_t>> clause_opening(Words words) {
  static const std::string number = R"((-?\d*\.?\d+) ?)";
  static const std::string unit = "(mm|millimet(?:re|er)s?|um|µm|μm|microns?|micromet(?:re|er)s?)";
  static const std::string area = "(?:square |sq\\.? )?" + unit + "(?:\\^?2|²)?";
  static const std::regex place("(in|inside|outside)(?: of)?(?: the)? ");
  static const std::regex distance("(within|beyond) " + number + unit + " (?:of|from)(?: the)? ");
  static const std::regex size("(larger|smaller) than " + number + "(?=s|\\S*(?:2|²))" + area + ",? ");
  static const std::regex measured("with ([a-z_2 ]+?) (above|below) " + number + "(?:" + area + ")?,? ");
  const std::string text = ascii_lower(fmt::format("{} ", fmt::join(words, " ")));
  std::smatch match;
  const auto starts_with = [&](const std::regex& form) {
    return std::regex_search(text, match, form, std::regex_constants::match_continuous);
  };
  const auto amount = [&](size_t group, int power) {
    const bool is_mm = match.str(group + 1) == "mm" || match.str(group + 1).starts_with("milli");
    return parse_number(match.str(group)).value_or(0) * (is_mm ? std::pow(1000, power) : 1);
  };
  std::optional<Clause> clause;
  if (starts_with(place)) {
    clause = {Clause::Test::place, match[1] == "outside"};
  } else if (starts_with(distance) && amount(2, 1) >= 0) {
    clause = {Clause::Test::distance, match[1] == "beyond", "", amount(2, 1)};
  } else if (starts_with(size)) {
    clause = {Clause::Test::measurement, match[1] == "smaller", "", amount(2, 2)};
  } else if (starts_with(measured)) {
    const std::optional<Measure> measure = measure_called(match[1]);
    if (measure && (*measure < solidity || !match[4].matched))
      clause = {Clause::Test::measurement, match[2] == "below", "", amount(3, *measure == area_um2 ? 2 : 1), *measure};
  }
  if (!clause) return std::nullopt;
  return std::pair(*clause, static_cast<size_t>(std::ranges::count(match.str(), ' ')));
}

std::optional<std::vector<Clause>> parse_clauses(Words words, const std::vector<std::string>& names) {
  if (words.empty()) return std::vector<Clause>();
  if (ascii_lower(words[0]) == "and") words = words.subspan(1);
  const auto opening = clause_opening(words);
  if (!opening) return std::nullopt;
  auto [clause, taken] = *opening;
  words = words.subspan(taken);
  const bool needs_name = clause.test != Clause::Test::measurement;
  // The longest name comes first, so that one which itself holds "in" wins over the grammar.
  for (auto length = needs_name ? std::ssize(words) : 0; length >= (needs_name ? 1 : 0); --length) {
    clause.other = needs_name ? name_among(names, words.first(length)).value_or("") : "";
    if (needs_name && clause.other.empty()) continue;
    if (auto clauses = parse_clauses(words.subspan(length), names)) {
      clauses->insert(clauses->begin(), clause);
      return clauses;
    }
  }
  return std::nullopt;
}

void refuse_shapes_of_points(const Sentence& sentence, std::span<const ObjectClass> classes) {
  for (const Clause& clause : sentence.clauses) {
    const bool needs_own_shape = clause.test == Clause::Test::measurement && clause.measure < hematoxylin;
    if (!needs_own_shape && clause.test != Clause::Test::place) continue;
    const std::string& name = needs_own_shape ? sentence.subject : clause.other;
    if (std::ranges::any_of(classes,
                            [&](const ObjectClass& one) { return one.kind == Kind::point && one.is_called(name); }))
      refuse(R"("{}": the model was taught "{}" with points only, so it knows no shapes or sizes)", sentence.text,
             name);
  }
}

void add_name(const std::string& name, std::vector<std::string>& names) {
  if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
}

}  // namespace

bool Sentence::has_microns() const {
  return std::ranges::any_of(clauses, [](const Clause& clause) {
    return clause.test == Clause::Test::distance ||
           (clause.test == Clause::Test::measurement && clause.measure < solidity);
  });
}

Sentence parse_sentence(const std::string& text, std::span<const ObjectClass> classes,
                        std::span<const Region> outlines) {
  constexpr size_t longest = 400;
  if (text.size() > longest) refuse("a text is past the limit of {} bytes", longest);
  std::vector<std::string> taught;
  for (const ObjectClass& one : classes) add_name(one.text, taught);
  for (const ObjectClass& one : classes) add_name(one.all_text, taught);
  std::vector<std::string> names = taught;
  for (const Region& outline : outlines) add_name(outline.text, names);
  std::string plain = single_spaced(with_plain_spaces(text));
  if (plain.ends_with('.')) plain.pop_back();
  const std::vector<std::string> words = words_of(plain);
  for (size_t length = words.size(); length > 0; --length) {
    const std::optional<std::string> subject = name_among(taught, Words(words).first(length));
    if (!subject) continue;
    if (const auto clauses = parse_clauses(Words(words).subspan(length), names)) {
      Sentence sentence{text, *subject, *clauses};
      refuse_shapes_of_points(sentence, classes);
      return sentence;
    }
  }
  refuse(
      "\"{}\" is no taught text, and no sentence about one. The taught texts are \"{}\"{}. A sentence is a taught text "
      "followed by any of these, joined by \"and\":\n  in B, outside B\n  within 50 um of B, beyond 50 um of B\n"
      "  larger than 40 um2, smaller than 40 um2\n  with M above 0.2, with M below 0.8\n"
      "B is a taught text or the name of outlines of --region, and M is one of {}",
      text, fmt::join(taught, "\", \""),
      names.size() > taught.size()
          ? fmt::format(", and the outlines are \"{}\"", fmt::join(Words(names).subspan(taught.size()), "\", \""))
          : "",
      fmt::join(measure_names, ", "));
}

}  // namespace pathvg::objects
