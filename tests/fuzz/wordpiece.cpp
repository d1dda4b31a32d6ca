#include "base/text/wordpiece.h"

#include <algorithm>

#include "input_file.h"
#include "pathvg/core/error.h"

namespace {

void check_segment(const pathvg::text::WordPiece& tokenizer, std::string_view text) {
  constexpr size_t length = 16;
  const std::vector<int64_t> ids = tokenizer.encode_segment(text, length);
  if (ids.size() != length || std::ranges::max(ids) >= std::ssize(tokenizer.vocabulary())) std::abort();
}

}  // namespace

/// The input serves as a text, as the source of a vocabulary, and as a vocab.txt.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  const std::string text(reinterpret_cast<const char*>(data), size);
  check_segment(pathvg::text::WordPiece::from_texts({text}), text);
  const pathvg::text::Normalization normalization{(size & 1) != 0, (size & 2) != 0, (size & 4) != 0};
  check_segment(pathvg::text::WordPiece::from_file(pathvg::input_file(data, size), normalization), text);
  return 0;
} catch (const pathvg::InputError&) {
  return 0;
}
