#include "apps/reports/report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "apps/reports/scores.h"
#include "base/core/strings.h"
#include "support/files.h"

namespace pathvg {
namespace {

const std::string prostate =
    "Prostate, biopsy;\n  Acinar adenocarcinoma, Gleason's score 7 (3+4), grade group 2 (Gleason pattern 4: 15%), "
    "tumor "
    "volume: 35%";

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

Json scores_of(const std::string& truth, const std::string& prediction, const reports::TextModels& models = {}) {
  const std::vector<reports::SlideReport> wanted{{"a.tiff", truth}};
  const std::vector<reports::SlideReport> written{{"A", prediction}};
  return reports::ReportScores(wanted, written, models).to_json();
}

std::vector<std::string> wrong_slots(const std::string& truth, const std::string& prediction) {
  std::vector<std::string> names;
  const Json scores = scores_of(truth, prediction);
  for (const auto& [name, slot] : scores["slots"].items()) {
    if (slot["accuracy"] == 0) names.push_back(name);
  }
  EXPECT_EQ(scores["exact"], names.empty() ? 1 : 0);
  return names;
}

TEST(ReportText, ComesApartIntoSlotsAndPrintsBack) {
  const reports::Report report = reports::parse_report(prostate);
  EXPECT_EQ(report.organ, "Prostate");
  std::vector<std::string> attributes;
  for (const reports::Attribute& one : report.findings.at(0).attributes)
    attributes.push_back(one.key + "=" + one.value);
  EXPECT_THAT(attributes,
              ElementsAre("gleason's score=7 (3+4)", "grade group=2", "gleason pattern 4=15%", "tumor volume=35%"));
  for (const std::string& text :
       {prostate, std::string("tumour"), std::string("Carcinoma, poorly differentiated"), std::string(""),
        std::string("Skin, excision\n  Naevus (benign; type 2)"),
        std::string(
            "Breast, biopsy;\n  1. Carcinoma, grade II (Tubules: 3, Mitoses: 1)\n  2. Carcinoma in situ (CIS)\n  - "
            "Necrosis: Present (Focal)\n\nNote) The margin is not seen.")}) {
    EXPECT_EQ(reports::parse_report(text).whole, "");
    EXPECT_EQ(reports::parse_report(text).printed(), text);
  }
}

TEST(ReportText, HasTheSameSlotsHoweverItIsLaidOut) {
  const std::string tidy = "Bladder, resection;\n  1. Carcinoma, with invasion\n  2. Cystitis with 1) ulcer 2) polyp";
  EXPECT_THAT(
      wrong_slots(
          tidy,
          "BLADDER,  resection\r\n1. carcinoma,\r\n   with invasion \r\n\r\n2. Cystitis\n with 1) ulcer\n 2) polyp"),
      IsEmpty());
  EXPECT_THAT(wrong_slots(prostate, replaced(prostate, "\n ", "")), IsEmpty());
}

TEST(ReportText, IsKeptWholeIfItWouldPrintOtherwise) {
  const std::string text = replaced(prostate, ": 35", ":35");
  EXPECT_EQ(reports::parse_report(text).whole, text);
  EXPECT_EQ(reports::parse_report(text).printed(), text);
  EXPECT_EQ(scores_of(text, prostate)["kept_whole"], 1);
  EXPECT_THAT(wrong_slots(text, prostate), IsEmpty());
  for (const std::string odd : {",", ", ;", "1. ", "- ", "a, , b", "a ()", "a (: )", ")(", "a,\n- :\n1) ", " with "})
    EXPECT_EQ(words_of(reports::parse_report(odd).printed()), words_of(odd));
}

TEST(ReportScores, ShowAWrongNumberGradeOrNegationAsAWrongSlot) {
  EXPECT_THAT(wrong_slots(prostate, replaced(prostate, "35%", "85%")), ElementsAre("tumor volume"));
  EXPECT_THAT(wrong_slots(prostate, replaced(prostate, ", tumor volume: 35%", "")), ElementsAre("tumor volume"));
  EXPECT_THAT(wrong_slots(prostate, replaced(prostate, "3+4", "4+3")), ElementsAre("gleason's score"));
  EXPECT_THAT(wrong_slots("Carcinoma, grade II", "Carcinoma, grade III"), ElementsAre("grade"));
  EXPECT_THAT(wrong_slots("Carcinoma, high grade", "Carcinoma, low grade"), ElementsAre("grade"));
  EXPECT_THAT(wrong_slots("Granuloma with necrosis", "Granuloma without necrosis"), ElementsAre("with", "without"));
  EXPECT_THAT(wrong_slots("Tumor present", "No tumor present"), ElementsAre("first finding", "findings"));
  EXPECT_THAT(wrong_slots("Cyst\nNote) It includes muscle.", "Cyst\nNote) It does not include muscle."),
              ElementsAre("note"));
}

TEST(ReportScores, AreThoseOfTheOrganisers) {
  const std::string twice = "a b c d a b c d";
  std::string lower = prostate;
  for (char& letter : lower) letter = static_cast<char>(std::tolower(letter));
  for (const auto& [truth, prediction, rouge, bleu] : std::vector<std::tuple<std::string, std::string, double, double>>{
           {prostate, replaced(prostate, "35%", "85%"), 0.944444, 14.0 / 15},
           {prostate, "Prostate, biopsy;\n  No tumor present", 0.260870, 0},
           {prostate, lower, 1, 6.0 / 15},
           {"Lung, biopsy;\n  Hamartoma", "Lung, biopsy;\n  Hamartoma", 1, 0},
           {twice, twice, 1, 7.0 / 5},
           {"a b c d", twice, 0.666667, 2.0 / 5}}) {
    const Json scores = scores_of(truth, prediction);
    EXPECT_NEAR(scores["ROUGE"], rouge, 1e-6) << prediction;
    EXPECT_DOUBLE_EQ(scores["BLEU"], bleu) << prediction;
    EXPECT_EQ(scores["partial"], true);
  }
}

TEST(ReportScores, AreWholeWithKeywordsAndEmbeddings) {
  const auto keywords = [](const std::string& text) { return words_of(text); };
  const auto scores_at = [&](double cosine) {
    const auto embedding = [=](const std::string& text) {
      return text[0] == 'G' ? std::vector{2.0, 0.0} : std::vector{cosine, std::sqrt(1 - cosine * cosine)};
    };
    return scores_of("Gland of colon", "gland in lung", {keywords, embedding});
  };
  EXPECT_NEAR(scores_at(0.4)["EMB"], 0.4, 1e-12);
  const Json scores = scores_at(0.8);
  EXPECT_NEAR(scores["KEY"], 1.0 / 3, 1e-12);
  EXPECT_NEAR(scores["score"], 0.15 / 3 + 0.4 / 3 + 0.3 * 0.6, 1e-12);
  EXPECT_EQ(scores["partial"], false);
}

TEST(ReportFiles, GiveTheSameSlidesAsUsersSaveThem) {
  const Scratch scratch;
  const auto read = [&](const std::string& name, const std::string& text) {
    std::vector<std::string> rows;
    for (const reports::SlideReport& row : reports::read_reports(scratch.write(name, text)))
      rows.push_back(fmt::format("{} {} {}", reports::slide_key(row.id), row.text, row.patient));
    return rows;
  };
  const auto expected = ElementsAre("tcga-ab-1234-01z.x9 1 tcga-ab-1234", "pit_01_00007_02 0 pit_01_00007", "7 0 p");
  EXPECT_THAT(read("a.csv", "slide,label,patient\nTCGA-AB-1234-01Z.X9,1,\nPIT_01_00007_02.tiff,0,\n7,0,P\n"), expected);
  EXPECT_THAT(read("b.CSV",
                   "\xEF\xBB\xBF"
                   "Case ID;Slide ID;Label\r\n;d/TCGA-AB-1234-01Z.X9.svs;1.0\r\n\r\n;pit_01_00007_02;0\r\np;7.0;0"),
              expected);
  EXPECT_THAT(
      read("c.json", R"([{"id": "TCGA-AB-1234-01Z.X9.h5", "report": 1}, {"ID": "PIT_01_00007_02", "report": "0"},
                                 {"id": 7, "report": 0.0, "patient": "P"}])"),
      expected);
  EXPECT_THAT(refusal([&] { read("d.csv", "slide,label\na.svs,1\nA.tif,0"); }), HasSubstr("two reports for one slide"));
  EXPECT_THAT(read("twice.csv", "slide,label\na,1\na,1"), ElementsAre("a 1 a"));
  EXPECT_THAT(read("portal.txt", "#Patient\tLabel\n#STRING\tSTRING\nPATIENT_ID\tLABEL\nP1\tx\nP2\t[Not Available]"),
              ElementsAre("p1 x p1", "p2  p2"));
  EXPECT_THAT(refusal([&] { read("book.xlsx", "PK\x03\x04"); }), HasSubstr("CSV UTF-8"));
  EXPECT_THAT(refusal([&] { read("e.csv", "slide,grade\na.svs,1"); }), HasSubstr("--label_column"));
  EXPECT_THAT(refusal([&] { read("f.csv", "slide,label\na.svs,Carcinoma, grade 2"); }),
              HasSubstr("line 2 has more cells"));
  EXPECT_THAT(refusal([&] { read("g.json", R"({"a": "b"})"); }), HasSubstr("JSON array"));
}

}  // namespace
}  // namespace pathvg
