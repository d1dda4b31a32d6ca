#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/json.h"
#include "base/core/registry.h"

namespace pathvg::text {

/// Turns text into the ids that a text encoder reads. The id 0 is padding. Several threads may use it at once.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  /// The text's own tokens, without the markers of its start and end.
  [[nodiscard]] virtual std::vector<int64_t> encode(std::string_view text) const = 0;
  /// Exactly `length` ids: the start marker, as many tokens as fit, the end marker, and then padding.
  [[nodiscard]] virtual std::vector<int64_t> encode_segment(std::string_view text, size_t length) const = 0;
  [[nodiscard]] virtual bool is_unknown(int64_t id) const = 0;

  // A checkpoint stores these three, from which the kind's `restore` makes the tokenizer again.
  [[nodiscard]] virtual std::string kind() const = 0;
  [[nodiscard]] virtual const std::vector<std::string>& vocabulary() const = 0;
  [[nodiscard]] virtual Json settings() const = 0;
};

struct TokenizerKind {
  std::string name;
  std::function<std::shared_ptr<const Tokenizer>(std::vector<std::string> vocabulary, const Json& settings)> restore;
};

Registry<TokenizerKind>& tokenizers();

}  // namespace pathvg::text
