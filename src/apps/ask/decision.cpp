#include "apps/ask/decision.h"

#include <nlohmann/json.hpp>

#include <array>

#include "apps/ask/question.h"
#include "apps/reports/report.h"
#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg::ask {
namespace {

constexpr std::array action_names{"look", "zoom", "count", "answer", "abstain"};
constexpr size_t longest_search_text = 300;

/// The last object that stands in no other, up to its closing brace or, if it has none, to the end of the reply.
std::string_view last_outermost_object(std::string_view reply) {
  size_t start = reply.size();
  size_t end = reply.size();
  bool is_in_string = false;
  for (size_t place = 0, depth = 0; place < reply.size(); ++place) {
    const char character = reply[place];
    if (depth == 0) {
      // A brace in a sentence opens no object.
      if (character != '{' || !trim(reply.substr(place + 1, 64)).starts_with('"')) continue;
      std::tie(start, end, depth) = std::tuple(place, reply.size(), 1);
    } else if (is_in_string) {
      if (character == '\\') ++place;
      is_in_string = character != '"';
    } else {
      is_in_string = character == '"';
      if (character == '{') ++depth;
      if (character == '}' && --depth == 0) end = place + 1;
    }
  }
  return reply.substr(start, end - start);
}

/// A model that thinks aloud may write drafts first. Those never count, even if its last object cannot be read.
Json last_decision_in(const std::string& reply) {
  Json object = parse_json_or_null(last_outermost_object(reply));
  Json plain = Json::object();
  if (object.is_object()) {
    for (const auto& [key, value] : object.items()) plain[ascii_lower(key)] = std::move(value);
  }
  if (!plain.contains("action") && !plain.contains("answer"))
    refuse("The reply must end with one valid JSON object that has an \"action\".");
  return plain;
}

std::string scalar_text(const Json& value) {
  if (value.is_boolean()) return value == true ? "yes" : "no";
  if (value.is_number()) return value.dump();
  return value.is_string() ? std::string(trim(value.get_ref<const std::string&>())) : "";
}

std::string text_under(const Json& object, const char* key) {
  return object.contains(key) ? scalar_text(object[key]) : "";
}

/// The first number in a text such as "20x" or "region 3"; 0 if there is none.
double number_in(const std::string& text) {
  const size_t first = std::min(text.find_first_of("0123456789"), text.size());
  return parse_number(text.substr(first, text.find_first_not_of("0123456789.", first) - first)).value_or(0);
}

std::vector<int> cited_numbers(const Json& object, const std::vector<int>& allowed) {
  std::vector<int> numbers;
  for (const char* key : {"evidence", "regions", "region"}) {
    if (!object.contains(key)) continue;
    for (const Json& item : object[key]) {
      for (const std::string& part : split(scalar_text(item), ',')) {
        const auto known = std::ranges::find(allowed, number_in(part));
        if (known == allowed.end())
          refuse("Here the numbers can only be {}, and not \"{:.40}\".", fmt::join(allowed, ", "), part);
        if (std::ranges::count(numbers, *known) == 0) numbers.push_back(*known);
      }
    }
  }
  return numbers;
}

std::string chosen(const std::string& answer, std::span<const std::string> choices) {
  if (const std::optional<std::string> choice = choice_named_by(answer, choices)) return *choice;
  refuse("The \"answer\" must be exactly one of these: {}.", fmt::join(choices, "; "));
}

void read_zoom(const Json& object, const Allowed& allowed, Decision& decision) {
  decision.evidence = cited_numbers(object, allowed.zoomable);
  if (decision.evidence.size() != 1) refuse("To zoom, give the number of one \"region\".");
  const std::string part = ascii_lower(text_under(object, "part"));
  const auto says = [&](const char* word) { return part.find(word) != std::string::npos; };
  decision.across = says("left") ? 0 : says("right") ? 1 : 0.5;
  decision.down = says("upper") || says("top") ? 0 : says("lower") || says("bottom") ? 1 : 0.5;
  decision.magnification = number_in(text_under(object, "magnification"));
}

}  // namespace

const char* name_of(Action action) { return action_names.at(static_cast<size_t>(action)); }

Json Decision::to_json() const {
  Json json = {{"action", name_of(action)}, {"text", text}, {"explanation", explanation}, {"evidence", evidence}};
  if (action == Action::zoom) json.update({{"across", across}, {"down", down}, {"magnification", magnification}});
  return json;
}

Decision parse_decision(const std::string& reply, const Allowed& allowed) {
  const Json object = last_decision_in(reply);
  const std::string name = object.contains("action") ? ascii_lower(text_under(object, "action")) : "answer";
  const auto action = std::ranges::find(allowed.actions, name, name_of);
  if (action == allowed.actions.end()) {
    std::vector<std::string> names;
    std::ranges::transform(allowed.actions, std::back_inserter(names), name_of);
    refuse("The \"action\" must now be one of {}.", fmt::join(names, ", "));
  }
  Decision decision{.action = *action,
                    .text = text_under(object, *action == Action::answer ? "answer" : "text"),
                    .explanation = text_under(object, "explanation")};
  if (*action == Action::zoom) read_zoom(object, allowed, decision);
  if ((*action == Action::look || *action == Action::count) &&
      (decision.text.empty() || decision.text.size() > longest_search_text))
    refuse("To {}, give a \"text\" of a few words.", name);
  if (*action != Action::answer) return decision;
  // A model that echoes the form of the reply has given no answer.
  if (letters_and_digits(decision.text).empty() && std::ranges::count(allowed.choices, decision.text) == 0)
    refuse("The \"answer\" is empty.");
  if (!allowed.choices.empty()) decision.text = chosen(decision.text, allowed.choices);
  decision.evidence = cited_numbers(object, allowed.citable);
  if (decision.evidence.empty()) refuse("An answer must list the numbers of its \"evidence\".");
  return decision;
}

}  // namespace pathvg::ask
