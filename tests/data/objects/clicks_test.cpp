#include <nlohmann/json.hpp>

#include "data/objects/corrections.h"
#include "few_cells.h"
#include "support/files.h"

namespace pathvg::objects {
namespace {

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
  findings = few_cells();
  EXPECT_THAT(refusal([&] { namer_by_stain("nucleus", "Debris").rename(findings); }), HasSubstr("means all"));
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

std::vector<std::string> texts_after(const std::vector<Click>& clicks, size_t unused = 0) {
  Findings findings = few_cells();
  const Corrections corrections(clicks, findings, 0.5);
  EXPECT_EQ(corrections.unused, unused);
  corrections.apply(findings, 0.5);
  return texts_of_objects(findings);
}

TEST(Clicks, PartAnOutlineThatHeldTwoNuclei) {
  EXPECT_THAT(
      texts_after(
          {{Click::Action::remove, {10, 10}}, {Click::Action::add, {4, 4}, "A"}, {Click::Action::add, {16, 16}, "A"}}),
      ElementsAre("Stroma", "", "Lymphocyte", "Lymphocyte", "Lymphocyte", "A", "A"));
}

TEST(Clicks, OfAnEarlierSearchPassToNoNeighbourAndToNoOtherKindOfObject) {
  const double of_glands = 20'000;
  EXPECT_EQ(texts_after({{Click::Action::remove, {126, 10}}, {Click::Action::remove, {10, 10}, "", "", of_glands}}, 2),
            texts_of_objects(few_cells()));
}

TEST(Clicks, LieInsideABentObject) {
  Object bent;
  bent.set_shape(Shape::polygon({{{0, 0}, {20, 0}, {20, 3}, {3, 3}, {3, 20}, {0, 20}}}), 0.5);
  EXPECT_FALSE(bent.shape().contains(bent.centre));
  EXPECT_TRUE(bent.shape().contains(place_inside(bent)));
}

TEST(Namer, TakesAnObjectThatIsNamedAgainOnlyOnce) {
  const Findings findings = few_cells();
  std::vector<Example> examples{{"New", describe(findings.objects[1])}};
  add_earlier_examples(
      std::vector<Example>{{"Old", describe(findings.objects[1])}, {"Other", describe(findings.objects[2])}}, examples);
  EXPECT_THAT(examples, ElementsAre(testing::Field(&Example::text, "New"), testing::Field(&Example::text, "Other")));
}

TEST(Namer, DoesNotTakeObjectsWithoutAScaleForTinyOnes) {
  Findings findings = few_cells();
  std::vector<Example> examples(5, {"Large", describe(findings.objects[1])});
  examples.resize(10, {"Small", describe(findings.objects[2])});
  const Namer namer = Namer::from_json(Namer(examples).to_json());
  findings.objects[1].set_shape(findings.objects[1].shape(), 0);
  EXPECT_EQ(namer.texts()[namer.guess(describe(findings.objects[1])).text], "Large");
}

}  // namespace
}  // namespace pathvg::objects
