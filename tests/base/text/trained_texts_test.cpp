#include "base/text/trained_texts.h"

#include "support/files.h"

namespace pathvg::text {
namespace {

TEST(TextKey, IgnoresCaseAndPunctuationButNotSigns) {
  EXPECT_EQ(text_key("Red blood-cell."), text_key("red  blood cell"));
  EXPECT_NE(text_key("CD8+ cell"), text_key("CD8- cell"));
  EXPECT_NE(text_key("Over 1.5 mm"), text_key("Over 15 mm"));
  EXPECT_NE(text_key("腺体"), text_key("血管"));
}

TEST(TrainedTexts, DoubtATextOfUnseenWords) {
  const TrainedTexts trained{.commonest = {{"Gland", 3}}, .count = 1, .words = {"gland"}};
  EXPECT_FALSE(trained.doubt_about("The gland."));
  EXPECT_THAT(trained.doubt_about("Banana").value_or(""), HasSubstr("such as \"Gland\""));
  EXPECT_FALSE(TrainedTexts().doubt_about("Banana"));
  TrainedTexts cells{.commonest = {{"White blood cell", 3}}, .count = 2, .words = {"white", "blood", "cell"}};
  EXPECT_TRUE(cells.doubt_about("Red blood cell"));
  cells.count = 500;
  EXPECT_FALSE(cells.doubt_about("Red blood cell"));
}

}  // namespace
}  // namespace pathvg::text
