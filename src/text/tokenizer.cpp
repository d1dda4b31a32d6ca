#include "pathvg/text/tokenizer.h"

#include "pathvg/text/wordpiece.h"

namespace pathvg::text {

Registry<TokenizerKind>& tokenizers() {
  static Registry<TokenizerKind> registry("tokenizer", {{"wordpiece", WordPiece::restore}});
  return registry;
}

}  // namespace pathvg::text
