#pragma once

#include <fmt/format.h>

#include <string>
#include <type_traits>

#include "base/core/files.h"
#include "base/output/table.h"

namespace pathvg {

/// A piece of HTML. Put text into it through html(), which escapes the text.
struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

std::string escape_html(std::string_view text);

/// A file's name as part of a link, in which none of its characters has a meaning.
std::string url_segment(std::string_view name);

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

/// Like fmt::format, for a pattern that is markup. Every argument is escaped, except Html values and numbers.
template <class... Args>
Html html(fmt::format_string<decltype(as_markup(std::declval<Args>()))...> pattern, const Args&... args) {
  return {fmt::format(pattern, as_markup(args)...)};
}

/// A heading, then a note that says how to read the contents, then the contents.
Html section(std::string_view heading, std::string_view note, const Html& contents);
Html html_table(const Cells& cells);

/// Writes one self-contained page, whose content security policy forbids scripts and network access.
void write_page(const fs::path& path, std::string_view title, std::string_view subtitle, const Html& body);

}  // namespace pathvg
