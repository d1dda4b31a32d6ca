#include "ml/encoders/renaming.h"

#include <ATen/ops/cat.h>

#include "base/core/fail.h"

namespace pathvg::encoders {

TensorMap renamed(const TensorMap& tensors, const std::regex& unused, const Renames& rules) {
  TensorMap result;
  for (const auto& [original, tensor] : tensors) {
    // std::regex recurses for each character, so a very long name could overflow the stack.
    if (original.size() > 500) refuse("a tensor's name is {} bytes long; no model has such a name", original.size());
    if (std::regex_search(original, unused)) continue;
    std::string name = original;
    for (const Rename& rule : rules) name = std::regex_replace(name, rule.pattern, rule.replacement);
    if (!result.emplace(name, tensor).second) refuse("{} is the second tensor for {}", original, name);
  }
  return result;
}

TensorMap with_pointwise_as_linear(TensorMap tensors) {
  for (auto& [name, tensor] : tensors) {
    if (tensor.dim() == 4 && name.find("backbone.") == std::string::npos) tensor = tensor.squeeze({2, 3});
  }
  return tensors;
}

TensorMap with_attention_stacked(TensorMap tensors, const char* stacked) {
  const auto names = [&](const std::string& query) {
    std::vector<std::string> parts;
    for (const char* part : {".query.", ".key.", ".value.", stacked})
      parts.push_back(std::string(query).replace(query.find(".query."), 7, part));
    return parts;
  };
  // The loop runs over a copy, because it changes the map.
  for (const auto& [name, query] : TensorMap(tensors)) {
    if (name.find(".query.") == std::string::npos) continue;
    const auto parts = names(name);
    const auto matches = [&](const std::string& part) {
      return tensors.contains(part) && tensors[part].sizes() == query.sizes();
    };
    if (query.dim() == 0 || !matches(parts[1]) || !matches(parts[2])) continue;
    tensors[parts[3]] = at::cat({query, tensors[parts[1]], tensors[parts[2]]});
    for (size_t i = 0; i < 3; ++i) tensors.erase(parts[i]);
  }
  return tensors;
}

Renames with_torch_attention(Renames rules) {
  rules.insert(rules.end(), {{R"(\.(self_attn|img2text_attn)\.)", ".attention."},
                             {R"(\.in_proj_)", ".input."},
                             {R"(\.out_proj\.)", ".output."}});
  return rules;
}

}  // namespace pathvg::encoders
