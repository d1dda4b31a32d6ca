#include "base/text/glossary.h"

#include "base/core/strings.h"
#include "base/text/position_words.h"
#include "base/text/trained_texts.h"
#include "input_file.h"

/// The input serves as a glossary, and as an expression to explain, turn and print.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace pathvg;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try_reading([&] { std::ignore = text::Glossary::from_file(input_file(data, size)).explain(bytes); });
  text::turn_text(bytes, text::allowed_symmetry(bytes, {true, true, (size & 1) != 0}));
  text::text_key(bytes);
  if (printable(bytes).find('\033') != std::string::npos) std::abort();
  return 0;
}
