#include "apps/reports/decoding.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "apps/reports/calibration.h"
#include "base/core/random.h"
#include "support/files.h"

namespace pathvg {
namespace {

class Decoding : public testing::Test {
 protected:
  static std::vector<reports::Report> training_reports() {
    std::vector<reports::Report> all;
    for (int share = 2; share < 100; share += 2) {
      all.push_back(
          reports::parse_report(fmt::format("Prostate, biopsy;\nCarcinoma, score {}, group {} (pattern 4: {}%)",
                                            share < 50 ? "3+4" : "4+3", share < 50 ? 2 : 3, share)));
    }
    for (const char* text : {"Prostate, biopsy;\nNo tumor", "Breast, core;\nLymphoma", "Breast, core;\nNo tumor",
                             "Breast, excision;\n1. Lymphoma\n2. Cyst, size: 3 mm, area: 2 x 4 mm"})
      all.push_back(reports::parse_report(text));
    return all;
  }

  /// Raises the logit of a finding, or of a value of any choice.
  void favour(const std::string& name, float logit) {
    for (size_t index = 0; const reports::KnownFinding& finding : vocabulary.findings())
      logits[index++] += finding.name == name ? logit : 0;
    for (const reports::Choice& choice : vocabulary.choices()) {
      for (size_t index = choice.first_logit; const std::string& value : choice.values)
        logits[index++] += value == name ? logit : 0;
    }
  }

  [[nodiscard]] reports::Draft draft() const { return reports::write_draft(vocabulary, logits, {}); }

  // The vocabulary passes through its stored form, so every test also checks that.
  reports::Vocabulary vocabulary = reports::Vocabulary::from_json(reports::Vocabulary(training_reports()).to_json());
  std::vector<float> logits = std::vector<float>(vocabulary.logit_count(), -5);
};

TEST_F(Decoding, WritesOnlyWhatTheOrganHasHad) {
  favour("Breast", 20);
  favour("excision;", 20);
  favour("Carcinoma", 30);
  favour("Cyst", 8);
  favour("Lymphoma", 6);
  EXPECT_THAT(draft().report.printed(), testing::StartsWith("Breast, excision;\n  1. Lymphoma\n  2. Cyst"));
  favour("Prostate", 40);
  favour("Carcinoma", -40);
  EXPECT_EQ(draft().report.printed(), "Prostate, biopsy;\n  No tumor");
}

TEST_F(Decoding, KeepsAttributesInAgreement) {
  for (const auto& [name, logit] : {std::pair{"Prostate", 20}, {"Carcinoma", 20}, {"3+4", 3}, {"3", 1}, {"20%", 20}})
    favour(name, static_cast<float>(logit));
  EXPECT_EQ(draft().report.printed(), "Prostate, biopsy;\n  Carcinoma, score 3+4, group 2 (pattern 4: 20%)");
  EXPECT_NEAR(draft().findings.at(0).attributes.at(1).slot.confidence, 1 / (1 + std::exp(-2)), 1e-6);
  favour("80%", 40);
  EXPECT_EQ(draft().report.printed(), "Prostate, biopsy;\n  Carcinoma, score 3+4, group 2");
}

TEST_F(Decoding, GivesANumberItsRangeOrLeavesItOut) {
  for (const char* name : {"Prostate", "Carcinoma", "3+4"}) favour(name, 20);
  const auto number = [&] { return draft().findings.at(0).attributes.at(2); };
  EXPECT_TRUE(number().is_left_out);
  EXPECT_THAT(draft().report.printed(), Not(HasSubstr("%")));
  for (const char* name : {"10%", "14%", "20%"}) favour(name, 20);
  const reports::NumberRange range = number().range.value_or(reports::NumberRange());
  EXPECT_THAT((std::array{range.low, number().slot.value, range.high}), ElementsAre("10%", "14%", "20%"));
  // A size that training saw once would be the only answer, however large the cyst.
  for (const char* name : {"Breast", "Cyst"}) favour(name, 60);
  EXPECT_THAT(draft().report.printed(), testing::EndsWith("Cyst"));
}

TEST_F(Decoding, CalibrationUndoesOverconfidence) {
  Random random(1, Stream::order);
  std::vector<reports::HeldOutSlide> slides;
  for (int slide = 0; slide < 2000; ++slide) {
    const double log_odds = random.uniform(0, 3);
    std::ranges::fill(logits, -5);
    favour("Breast", static_cast<float>(4 * log_odds));
    slides.push_back({logits, {.organ = random.chance(1 / (1 + std::exp(-log_odds))) ? "Breast" : "Prostate"}});
  }
  EXPECT_NEAR(reports::fit_temperatures(vocabulary, slides).organ, 4, 0.8);
  EXPECT_EQ(reports::fit_temperatures(vocabulary, {}).finding, 1);
}

TEST_F(Decoding, ADamagedVocabularyIsRefused) {
  for (const char* place :
       {"/organs/0/note_choice", "/organs/0/combinations/0/0", "/organs/0/variants/0/values/0", "/choices/1/finding"}) {
    Json stored = vocabulary.to_json();
    stored.at(Json::json_pointer(place)) = 999;
    EXPECT_THAT(refusal([&] { reports::Vocabulary::from_json(stored); }), HasSubstr("damaged")) << place;
  }
}

}  // namespace
}  // namespace pathvg
