#include "apps/ask/decision.h"

#include "support/files.h"

namespace pathvg {
namespace {

using ask::Action;

const std::vector<std::string> size_choices{"12 mm", "21 mm", "A", "not mentioned"};

ask::Decision decided(const std::string& reply,
                      std::vector<Action> actions = {Action::look, Action::zoom, Action::answer}) {
  return ask::parse_decision(
      reply, {.actions = std::move(actions), .choices = size_choices, .citable = {1, 2, 4}, .zoomable = {1}});
}

TEST(Decision, IsTheLastObjectOfAReply) {
  const ask::Decision decision = decided(
      "I could say {\"action\": \"look\", \"text\": \"x\"}, or { not.\n```json\n"
      R"({"Action": "ANSWER", "answer": "b", "regions": ["region 4", 1, 1], "explanation": "a {wide} one"})"
      "\n```\nDone.");
  EXPECT_EQ(decision.text, "21 mm");
  EXPECT_THAT(decision.evidence, ElementsAre(4, 1));
}

TEST(Decision, NamesAChoiceByItsWordsOrItsLetter) {
  for (const auto& [answer, choice] : {std::pair{"Not Mentioned.", "not mentioned"},
                                       {"(d)", "not mentioned"},
                                       {"B. 21mm", "21 mm"},
                                       {"A) 12 mm", "12 mm"},
                                       {"A", "A"}})
    EXPECT_EQ(decided(std::string(R"({"evidence": 2, "answer": ")") + answer + "\"}").text, choice);
}

TEST(Decision, ReadsAZoom) {
  const ask::Decision decision =
      decided(R"({"action": "zoom", "region": "1", "part": "Upper-right", "magnification": "20x"})");
  EXPECT_THAT((std::array{decision.across, decision.down, decision.magnification}), ElementsAre(1, 0, 20));
}

TEST(Decision, IsNeverGuessedFromAnUnreadableReply) {
  for (const auto& [reply, complaint] :
       {std::pair{"12 mm", "JSON object"},
        {R"(First {"answer": "A", "evidence": 1}, but no: {"answer": "B", "evidence": 1,})", "JSON object"},
        {R"({"action": "abstain", "guess": {"answer": "A", "evidence": 1}})", "one of look"},
        {R"({"action": "answer", "answer": "12 mm")", "JSON object"},
        {R"({"answer": "12", "evidence": [1]})", "exactly one of"},
        {R"({"answer": "B. 12 mm", "evidence": [1]})", "exactly one of"},
        {R"({"answer": "...", "evidence": [1]})", "empty"},
        {R"({"answer": ["A"], "evidence": [1]})", "empty"},
        {R"({"answer": "A"})", "numbers of its"},
        {R"({"answer": "A", "evidence": [3]})", "only be 1, 2, 4"},
        {R"({"action": "zoom", "region": 2})", "only be 1"},
        {R"({"action": "look"})", "few words"},
        {R"({"action": "count", "text": "x"})", "one of look"}})
    EXPECT_THAT(refusal([&] { decided(reply); }), HasSubstr(complaint)) << reply;
}

}  // namespace
}  // namespace pathvg
