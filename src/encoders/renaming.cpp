#include "pathvg/encoders/renaming.h"

#include "pathvg/core/fail.h"

namespace pathvg {

TensorMap renamed(const TensorMap& tensors, const std::regex& unused, const Renames& rules) {
  TensorMap result;
  for (const auto& [original, tensor] : tensors) {
    // std::regex recurses on long input.
    if (original.size() > 500) refuse("a tensor's name is {} bytes long; no model has such a name", original.size());
    if (std::regex_search(original, unused)) continue;
    std::string name = original;
    for (const Rename& rule : rules) name = std::regex_replace(name, rule.pattern, rule.replacement);
    if (!result.emplace(name, tensor).second) refuse("{} is the second tensor for {}", original, name);
  }
  return result;
}

}  // namespace pathvg
