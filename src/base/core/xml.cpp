#include "base/core/xml.h"

#include <algorithm>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg {

pugi::xml_document parse_xml(std::string_view bytes) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(
      bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_doctype | pugi::parse_trim_pcdata);
  if (!result)
    refuse("not valid XML in line {}: {}", 1 + std::ranges::count(bytes.substr(0, result.offset), '\n'),
           result.description());
  for (const pugi::xml_node node : document.children()) {
    if (node.type() == pugi::node_doctype && std::string_view(node.value()).find("<!ENTITY") != std::string_view::npos)
      refuse("declares XML entities, which pathvg does not expand; write their texts out");
  }
  return document;
}

double xml_number(const char* text, std::string_view name) {
  if (const std::optional<double> number = parse_decimal(text)) return *number;
  refuse("{} must be a number, not \"{:.40}\"", name, text);
}

}  // namespace pathvg
