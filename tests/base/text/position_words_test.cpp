#include "base/text/position_words.h"

#include "support/files.h"

namespace pathvg {
namespace {

TEST(PositionWords, AreSplitOffOnlyWhereTheyPlaceTheTarget) {
  const auto parts = [](const char* sentence) {
    const auto [what, where] = text::split_off_position(sentence);
    return std::pair(what, where);
  };
  using Parts = std::pair<std::string, Box>;
  EXPECT_EQ(parts("Gland, upper left"), Parts("Gland", {0, 0, 0.5, 0.5}));
  EXPECT_EQ(parts("Gland in the lower-right corner of the image."), Parts("Gland.", {0.5, 0.5, 1, 1}));
  EXPECT_EQ(parts("Fat at the centre"), Parts("Fat", {0.25, 0.25, 0.75, 0.75}));
  EXPECT_EQ(parts("The leftmost vessel"), Parts("vessel", {0, 0, 0.5, 1}));
  for (const char* sentence :
       {"Left ventricle", "Gland to the left of a vessel", "Germinal centre", "The innermost layer"})
    EXPECT_EQ(parts(sentence), Parts(sentence, {0, 0, 1, 1}));
}

TEST(PositionWords, AreFoundAsWholeWords) {
  for (const char* text : {"in the upper part", "Central necrosis", "lower-right", "leftward"})
    EXPECT_TRUE(text::names_position(text)) << text;
  EXPECT_FALSE(text::names_position("bright cleft with stopped flow"));
}

TEST(PositionWords, MirrorWholeWordsInTheirCase) {
  EXPECT_EQ(text::turn_text("Left of the bright cleft, RIGHTWARD, upper-right, northwest", {.flip_x = true}),
            "Right of the bright cleft, LEFTWARD, upper-left, northeast");
}

TEST(PositionWords, FollowTurns) {
  EXPECT_EQ(text::turn_text("at the upper right", {.transpose = true}), "at the lower left");
  EXPECT_EQ(text::turn_text("Top-left, at the left", {.transpose = true, .flip_x = true}), "Top-right, at the top");
  EXPECT_EQ(text::turn_text("lower center, uppermost", {.flip_y = true}), "upper center, lowermost");
  const auto allowed = [](const char* text) {
    const Symmetry symmetry = text::allowed_symmetry(text, {true, true, true});
    return std::array{symmetry.transpose, symmetry.flip_x, symmetry.flip_y};
  };
  EXPECT_EQ(allowed("at the lower right"), (std::array{true, true, true}));
  for (const char* text : {"below the vessel", "northeast"})
    EXPECT_EQ(allowed(text), (std::array{false, true, false})) << text;
  for (const char* text : {"at 3 o'clock", "Anticlockwise"})
    EXPECT_EQ(allowed(text), (std::array{false, false, false})) << text;
}

}  // namespace
}  // namespace pathvg
