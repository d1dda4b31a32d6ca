#pragma once

#include <pugixml.hpp>

#include <string>
#include <string_view>

namespace pathvg {

/// Parses XML in UTF-8, UTF-16 or declared Latin-1. Nothing is fetched, and a document that declares entities of its
/// own is refused, so none is ever expanded.
pugi::xml_document parse_xml(std::string_view bytes);

/// The number in an element or attribute called `name`, whose decimal mark may be a comma.
double xml_number(const char* text, std::string_view name);

}  // namespace pathvg
