#include "base/text/glossary.h"

#include "support/files.h"

namespace pathvg {
namespace {

TEST(Glossary, TakesTheLongestTermsInTheTextsOrder) {
  const text::Glossary glossary(
      {{"tumor cells", "short"}, {"cells of the alveolar space", "long"}, {"Tumor", "tumor"}, {"nest", "nest"}});
  EXPECT_THAT(glossary.explain("NESTS: tumor cells of the alveolar space, nest"), ElementsAre("nest", "tumor", "long"));
  EXPECT_THAT(glossary.explain("A tumor-cell, honestly"), ElementsAre("short"));
}

TEST(Glossary, LearnsTheUsualSentenceAndRecurringSynonyms) {
  text::GlossaryLearner learner;
  const std::vector<std::string> usual{"Leukocyte - usual"};
  learner.add("Leukocyte", std::vector<std::string>{"Leukocyte - rare"});
  learner.add("White cell at the top.", usual);
  learner.add("White cell.", usual);
  learner.add("Said once", usual);
  const text::Glossary glossary = learner.finish();
  EXPECT_EQ(glossary.explain("two leukocytes"), usual);
  EXPECT_EQ(glossary.explain("a white cell, left"), usual);
  EXPECT_THAT(glossary.explain("said once"), IsEmpty());
}

TEST(Glossary, ReadsAFileOrNamesItsBadLine) {
  const Scratch scratch;
  const auto read = [&](const char* text) { return text::Glossary::from_file(scratch.write("g.txt", text)); };
  EXPECT_THAT(read("\xEF\xBB\xBFGland - a ring\r\n\r\nFat – empty\r\n").explain("fat, gland"),
              ElementsAre("Fat – empty", "Gland - a ring"));
  EXPECT_THAT(refusal([&] { read("Gland - a ring\nFat\n"); }), HasSubstr("g.txt:2:"));
  EXPECT_THAT(refusal([&] { read("Gland - a\nglands - b\n"); }), HasSubstr("twice"));
}

TEST(Glossary, TakesNoBreakSpacesAroundItsDash) {
  const Scratch scratch;
  EXPECT_THAT(text::Glossary::from_file(scratch.write("a", "Gland\u00A0-\u00A0A ring.")).explain("Gland"),
              ElementsAre("Gland - A ring."));
}

}  // namespace
}  // namespace pathvg
