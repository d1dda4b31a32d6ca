#include "apps/ask/answer_scores.h"

#include <nlohmann/json.hpp>

#include "data/metrics/diagnoses.h"
#include "support/files.h"

namespace pathvg {
namespace {

Json scores_of_pairs(const std::vector<std::pair<std::string, std::string>>& pairs,
                     const std::vector<std::string>& choices = {}) {
  std::vector<ask::Question> questions;
  std::vector<ask::GivenAnswer> answers;
  for (const auto& [prediction, truth] : pairs) {
    questions.push_back({"case", "What?", choices, truth});
    answers.push_back({questions.back(), prediction});
  }
  return ask::score_answers(questions, answers);
}

TEST(AnswerScores, OfTextsAreThoseOfTheCocoPackage) {
  const std::vector<std::pair<std::string, std::string>> pairs{
      {"invasive ductal carcinoma", "invasive lobular carcinoma"},
      {"high grade ductal carcinoma in situ", "ductal carcinoma in situ"},
      {"Positive", "positive"}};
  for (size_t index = 0; const double rouge : {0.666667, 0.829932, 0.0})
    EXPECT_NEAR(scores_of_pairs({pairs[index++]})["ROUGE-L"], rouge, 1e-6);
  const Json scores = scores_of_pairs(pairs);
  for (int order = 1; const double bleu : {0.6, 0.507093, 0.468538, 0.430307})
    EXPECT_NEAR(scores["BLEU-" + std::to_string(order++)], bleu, 1e-6);
}

TEST(AnswerScores, AreStrictBesidePathAgentsRule) {
  const Json scores = scores_of_pairs({{"", "12"}, {"21", "12"}, {"12", "12"}, {"70", "12"}}, {"12", "70"});
  EXPECT_EQ(scores["accuracy"], 0.25);
  EXPECT_EQ(scores["accuracy_pathagent"], 0.75);
  EXPECT_EQ(scores["coverage"], 0.75);
}

TEST(QuestionFiles, NameAChoiceByItsLetterItsWordsOrBoth) {
  const std::vector<std::string> choices{"Low grade", "High grade"};
  for (const char* answer : {"B", "(b)", "B. High grade", "high  GRADE"})
    EXPECT_EQ(ask::choice_named_by(answer, choices), "High grade") << answer;
  for (const char* answer : {"C", "High", "A. High grade"})
    EXPECT_EQ(ask::choice_named_by(answer, choices), std::nullopt) << answer;
  const Scratch scratch;
  const auto questions =
      ask::read_questions(scratch.write("a.csv", "Slide,Question,A,B,Answer\na,Q,x,y,D\nb,Q,x,y,b) y"));
  EXPECT_EQ(questions.at(0).truth + questions.at(1).truth, "y");
}

TEST(QuestionFiles, GiveTheSameQuestionInEachForm) {
  const Scratch scratch;
  scratch.write("results/0.json",
                R"({"long_id": "TCGA-AA-0001-01Z-00-DX1.x", "question": "Grade, please?", "choices": ["1", "2"],
                                      "ground_truth": "2", "pred_answer": " 2 ", "process": {}})");
  for (const std::string& file :
       {scratch.write("a.json",
                      R"([{"Id": "TCGA-AA-0001", "Question": "Grade, please?", "Choice": [1, 2.0], "Answer": "B"}])"),
        scratch.write(
            "b.CSV",
            "\xEF\xBB\xBFID,slide,question,A,B,C,D,answer\r\n\r\n7,TCGA-AA-0001,\"Grade, please?\",1,2,,,b")}) {
    const std::vector<ask::Question> questions = ask::read_questions(file);
    ASSERT_EQ(questions.size(), 1);
    EXPECT_THAT(questions[0].choices, ElementsAre("1", "2"));
    EXPECT_EQ(ask::score_answers(questions, ask::read_answers(scratch / "results"))["accuracy"], 1);
  }
  EXPECT_THAT(refusal([&] { ask::read_questions(scratch.write("c.csv", "Slide,Question,A,B,Answer\na,Q,x,y,D")); }),
              HasSubstr("none of its choices"));
}

TEST(QuestionFiles, NameTheirSlidesByTheStartOfTheName) {
  std::vector<slide::ListedSlide> slides;
  for (const std::string name :
       {"case_1", "case_10", "case_2-a", "case_2-b", "TCGA-1-DX10.u", "TCGA-1-DX1.u", "TCGA-1-TS1.u"})
    slides.push_back({name + ".svs", name});
  EXPECT_EQ(ask::slide_of("CASE_1.svs", slides).name, "case_1");
  EXPECT_EQ(ask::slide_of("TCGA-1", slides).name, "TCGA-1-DX1.u");
  EXPECT_THAT(refusal([&] { ask::slide_of("case_2", slides); }), HasSubstr("could be"));
  EXPECT_THAT(refusal([&] { ask::slide_of("TCGA-1-TS", slides); }), HasSubstr("no slide"));
}

/// A table with the counts of Pathology-CoT's results: TP, FP, FN, TN, and the empty cells of positive and negative
/// cases.
std::string table_of_diagnoses(const std::vector<std::array<int, 6>>& models) {
  std::string table = "case,o3,gpt-4o,pathology-o3,gt";
  for (int row = 0; row < 321; ++row) {
    const bool is_positive = row < 41;
    table += "\r\n" + std::to_string(row);
    for (const auto& [tp, fp, fn, tn, empty_positive, empty_negative] : models) {
      const int place = is_positive ? row : row - 41;
      table += place < (is_positive ? tp : fp)             ? ",POSITIVE"
               : place < (is_positive ? tp + fn : fp + tn) ? ",NEGATIVE"
                                                           : ",";
    }
    table += is_positive ? ",positive" : ",negative";
  }
  return table;
}

TEST(Diagnoses, AreScoredUnderEachPolicyForEmptyCells) {
  const Scratch scratch;
  const std::string table =
      table_of_diagnoses({{34, 185, 7, 95, 0, 0}, {17, 156, 16, 99, 8, 25}, {40, 24, 1, 183, 0, 73}});
  const Json scores =
      metrics::score_diagnoses(metrics::DiagnosisTable::read(scratch.write("results.csv", table), "GT"));
  ASSERT_EQ(scores["columns"].size(), 3);
  EXPECT_NEAR(scores["majority"]["accuracy"], 0.8723, 5e-5);
  const Json& column = scores["columns"]["pathology-o3"];
  EXPECT_NEAR(column["coverage"], 0.7726, 5e-5);
  for (const auto& [policy, figures] : {std::pair{"dropped", std::array{89.92, 62.50, 97.56, 88.41}},
                                        {"negative", {92.21, 62.50, 97.56, 91.43}},
                                        {"wrong", {69.47, 29.20, 97.56, 65.36}}}) {
    for (size_t index = 0; const char* name : {"accuracy", "precision", "recall", "specificity"})
      EXPECT_NEAR(column[policy][name], figures[index++] / 100, 5e-5) << policy << " " << name;
  }
  // Wilson's interval for 40 of 41.
  EXPECT_NEAR(column["dropped"]["intervals"]["recall"][0], 0.8740, 1e-4);
  EXPECT_EQ(scores["columns"]["gpt-4o"]["wrong"]["FN"], 24);
  EXPECT_THAT(metrics::diagnoses_to_text(scores), HasSubstr("69.47 (64 to 74)"));
  EXPECT_THAT(
      refusal([&] { metrics::DiagnosisTable::read(scratch.write("bad.csv", table + "\nx,maybe,,,positive"), "gt"); }),
      HasSubstr("line 323: o3"));
  EXPECT_THAT(refusal([&] { metrics::DiagnosisTable::read(scratch / "results.csv", "truth"); }),
              HasSubstr("--truth_column"));
}

}  // namespace
}  // namespace pathvg
