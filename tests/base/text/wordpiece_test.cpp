#include "base/text/wordpiece.h"

#include "support/files.h"

namespace pathvg {
namespace {

text::WordPiece small_tokenizer(text::Normalization normalization = {}) {
  return {{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "cell", "##s", "Cell", ",", "细", "胞", "[", "]", "sep"}, normalization};
}

TEST(WordPiece, NormalisesAndTakesTheLongestPieces) {
  EXPECT_THAT(small_tokenizer().encode("CÉLLS,\u00a0ce\u200bll 细胞 cellar"), ElementsAre(4, 5, 7, 4, 8, 9, 1));
  EXPECT_THAT(small_tokenizer({.lower_case = false, .strip_accents = false}).encode("Cells céll"),
              ElementsAre(6, 5, 1));
}

TEST(WordPiece, KeepsSpecialTokensInTextAsText) {
  EXPECT_THAT(small_tokenizer().encode("[SEP]"), ElementsAre(10, 12, 11));
}

TEST(WordPiece, SegmentsAreCutOrPadded) {
  EXPECT_THAT(small_tokenizer().encode_segment("cells cells", 5), ElementsAre(2, 4, 5, 4, 3));
  EXPECT_THAT(small_tokenizer().encode_segment("", 4), ElementsAre(2, 3, 0, 0));
}

TEST(WordPiece, ABuiltVocabularySpellsRareAndNewWords) {
  const text::WordPiece tokenizer = text::WordPiece::from_texts({"Tumor nest", "tumor nest", "tumor"});
  EXPECT_EQ(tokenizer.encode("nest").size(), 4);
  EXPECT_EQ(tokenizer.encode("tumor").size(), 1);
  EXPECT_EQ(tokenizer.encode("tumors").size(), 2);
}

}  // namespace
}  // namespace pathvg
