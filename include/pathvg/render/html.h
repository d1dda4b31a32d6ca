#pragma once

#include <fmt/format.h>

#include <string>
#include <type_traits>

#include "pathvg/core/files.h"

namespace pathvg {

/// Markup. Text gets into it only through html(), which escapes it.
struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

std::string escape_html(std::string_view text);

template <class Value>
auto as_markup(const Value& value) {
  if constexpr (std::is_same_v<Value, Html>) {
    return value.markup;
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else {
    return escape_html(value);
  }
}

/// Like fmt::format, for a pattern that is markup. Every argument but Html and numbers stays text.
template <class... Args>
Html html(fmt::format_string<decltype(as_markup(std::declval<Args>()))...> pattern, const Args&... args) {
  return {fmt::format(pattern, as_markup(args)...)};
}

/// A heading, a line that says how to read what follows, and that.
Html section(std::string_view heading, std::string_view note, const Html& contents);
Html table(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& rows);

/// One self-contained file, whose policy lets it neither run a script nor use the network.
void write_page(const fs::path& path, std::string_view title, std::string_view subtitle, const Html& body);

}  // namespace pathvg
