#include "pathvg/text/position_words.h"

#include "support/files.h"

namespace pathvg {
namespace {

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
