#include "data/objects/clicks.h"
#include "data/objects/selection.h"
#include "support/files.h"

namespace pathvg::objects {
namespace {

/// At half a micron a pixel: a band of stroma, a tumour cell in it, and three lymphocytes further and further away.
Findings few_cells() {
  Findings findings{{{"Lymphocyte", Kind::object, "Nucleus"},
                     {"Tumor cell", Kind::object, "Nucleus"},
                     {"Stroma", Kind::tissue},
                     {"Carcinoma in situ", Kind::tissue}}};
  const auto add = [&](int class_number, const Box& box, float stain) {
    Object& object = findings.objects.emplace_back(
        Object{.score = 1, .class_number = class_number, .features = std::string(3, static_cast<char>(100 * stain))});
    object.set_shape({box, Shape::rectangle(box).rings, findings.classes[class_number].kind}, 0.5);
    object.measurements[dab] = stain;
  };
  add(2, {0, 0, 200, 100}, 0);
  add(1, {0, 0, 20, 20}, 0.6F);
  add(0, {115, 5, 125, 15}, 0.1F);
  add(0, {116, 35, 126, 45}, 0.3F);
  add(0, {400, 0, 414, 14}, 0);
  return findings;
}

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

std::vector<std::string> texts_of_objects(const Findings& findings) {
  std::vector<std::string> texts;
  for (const Object& object : findings.objects)
    texts.push_back(object.verdict == Verdict::rejected ? "" : findings.classes[object.class_number].text);
  return texts;
}

Namer namer_by_stain(const std::string& brown, const std::string& blue) {
  const Findings findings = few_cells();
  std::vector<Example> examples;
  for (int copy = 0; copy < 5; ++copy) {
    for (const size_t number : {1, 3, 2, 4})
      examples.push_back(
          {findings.objects[number].measurements[dab] > 0.2 ? brown : blue, describe(findings.objects[number])});
  }
  return Namer(examples);
}

TEST(Namer, ReplacesTheClassesOfObjectsAndLeavesTissue) {
  Findings findings = few_cells();
  Namer::from_json(namer_by_stain("Positive", "Negative").to_json()).rename(findings);
  EXPECT_THAT(texts_of_objects(findings), ElementsAre("Stroma", "Positive", "Negative", "Positive", "Negative"));
  EXPECT_EQ(findings.classes.size(), 4);
  EXPECT_EQ(findings.classes[0].all_text, "Nucleus");
  EXPECT_THAT(refusal([&] { namer_by_stain("stroma", "Other").rename(findings); }), HasSubstr("another kind of class"));
}

TEST(Namer, ThatUsesOnlyTheModelsClassesLeavesItsOtherOnes) {
  Findings findings = few_cells();
  findings.objects[1].class_number = findings.number_of("Mitosis", Kind::object);
  namer_by_stain("Tumor cell", "Lymphocyte").rename(findings);
  EXPECT_THAT(texts_of_objects(findings), ElementsAre("Stroma", "Mitosis", "Lymphocyte", "Tumor cell", "Lymphocyte"));
}

TEST(Namer, ScoresChanceOnExamplesThatNothingTellsApart) {
  std::vector<Example> examples;
  for (int number = 0; number < 40; ++number) {
    // Each has a feature of its own, so that it could be learnt by heart.
    examples.push_back({number % 2 == 0 ? "Even" : "Odd", std::vector<float>(40)});
    examples.back().description[number] = 10;
  }
  EXPECT_NEAR(Namer(examples).cross_validated_accuracy(), 0.5, 0.1);
  EXPECT_EQ(namer_by_stain("Positive", "Negative").cross_validated_accuracy(), 1);
}

TEST(Clicks, AreReplayedWithTheirUndoingAndRenamingAndOnlyForTheirSlide) {
  const Scratch scratch;
  ClickJournal journal(scratch.path(), "slide");
  journal.add({Click::Action::name, {120, 10}, "Plasma"});
  journal.add({Click::Action::remove, {121, 40}});
  journal.add({Click::Action::add, {300, 50}, "Plasma"});
  journal.add({Click::Action::add, {350, 50}, "Plasma"});
  journal.add({Click::Action::remove, {351, 50}});
  journal.add({Click::Action::remove, {10, 10}});
  journal.undo();
  journal.rename("plasma", "Plasma cell");
  Findings findings = few_cells();
  Corrections(ClickJournal(scratch.path(), "slide").clicks(), findings, 0.5).apply(findings, 0.5);
  EXPECT_THAT(texts_of_objects(findings),
              ElementsAre("Stroma", "Tumor cell", "Plasma cell", "", "Lymphocyte", "Plasma cell"));
  EXPECT_THAT(ClickJournal(scratch.path(), "another slide").clicks(), IsEmpty());
}

}  // namespace
}  // namespace pathvg::objects
