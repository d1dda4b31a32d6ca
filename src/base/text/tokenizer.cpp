#include "base/text/tokenizer.h"

#include "base/text/wordpiece.h"

namespace pathvg::text {

Registry<TokenizerKind>& tokenizers() {
  static Registry<TokenizerKind> registry("tokenizer", {{"wordpiece", WordPiece::restore}});
  return registry;
}

}  // namespace pathvg::text
