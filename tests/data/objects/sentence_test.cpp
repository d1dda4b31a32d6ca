#include "data/objects/selection.h"
#include "few_cells.h"
#include "support/files.h"

namespace pathvg::objects {
namespace {

TEST(Sentences, KeepExactlyTheObjectsThatTheyDescribe) {
  const Findings findings = few_cells();
  const std::vector<Region> outlines{{Shape::rectangle({300, 0, 500, 50}), "Core A"}};
  Selector selector(findings, outlines, 0.5);
  const std::map<std::string, std::vector<size_t>> expected{
      {"lymphocytes", {2, 3, 4}},
      {"Nuclei.", {1, 2, 3, 4}},
      {"Lymphocyte in Stroma", {2, 3}},
      {"Lymphocyte outside the stroma", {4}},
      {"Lymphocyte in core a", {4}},
      {"Lymphocyte within 50 um of Tumor cell", {2}},
      {"LYMPHOCYTES within 50µm of tumor cells.", {2}},
      {"Lymphocyte within 0.05 mm of Tumor cell", {2}},
      {"Lymphocyte beyond 50 microns of Tumor cell", {3, 4}},
      {"Lymphocyte within 20 um of Lymphocyte", {2, 3}},
      {"Nucleus larger than 40 um2", {1, 4}},
      {"Nucleus smaller than 40 µm² and with DAB above 0.2", {3}},
      {"Nucleus in Stroma and within 0 um of Stroma and with dab below 0.2", {2}},
      {"Nucleus with long axis above 8 um", {1, 4}},
      {"Carcinoma in situ", {}},
      {"Lymphocyte beyond 1 um of Carcinoma in situ and in Stroma", {2, 3}}};
  for (const auto& [text, numbers] : expected)
    EXPECT_EQ(selector.select(parse_sentence(text, findings.classes, outlines)), numbers) << text;
  EXPECT_EQ(selector.parent_of(2), 0);
  EXPECT_EQ(selector.parent_of(4), std::nullopt);
}

TEST(Sentences, OutsideTheGrammarAreRefusedWithTheFormsAndTheTexts) {
  for (const char* text : {"", "Mitosis", "Lymphocyte near Tumor cell", "Lymphocyte in Necrosis",
                           "Lymphocyte within 50 px of Stroma", "Lymphocyte and", "Lymphocyte within -5 um of Stroma",
                           "Lymphocyte larger than 40 um", "Lymphocyte with mood above 1", "Lymphocyte or Tumor cell",
                           "Lymphocyte within 1,000 um of Stroma", "Lymphocyte with DAB above 2 um"})
    EXPECT_THAT(refusal([&] { parse_sentence(text, few_cells().classes); }),
                AllOf(HasSubstr("within 50 um of B"), HasSubstr("\"Tumor cell\"")))
        << text;
  const std::vector<ObjectClass> points{{"Cell", Kind::point}};
  EXPECT_THAT(refusal([&] { parse_sentence("Cell larger than 9 um2", points); }), HasSubstr("points only"));
}

}  // namespace
}  // namespace pathvg::objects
