#include "base/output/html.h"

#include "pathvg/core/version.h"

namespace pathvg {
namespace {

/// The files of web/pages, which CMake copies into the program.
const std::map<std::string_view, std::string_view> page_files{
#include <map>
#include <span>

#include "pages_files.inc"
};

}  // namespace

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string url_segment(std::string_view name) {
  std::string escaped;
  for (const unsigned char byte : name) escaped += fmt::format("%{:02X}", byte);
  return escaped;
}

Html section(std::string_view heading, std::string_view note, const Html& contents) {
  return html("<h2>{}</h2><p>{}</p>\n{}\n", heading, note, contents);
}

Html html_table(const Cells& cells) {
  Html lines = html("<tr>");
  for (const std::string& cell : cells[0]) lines += html("<th>{}</th>", cell);
  for (const auto& row : std::span(cells).subspan(1)) {
    lines += html("\n<tr>");
    for (const std::string& cell : row) lines += html("<td>{}</td>", cell);
  }
  return html("<table>{}</table>", lines);
}

void write_page(const fs::path& path, std::string_view title, std::string_view subtitle, const Html& body) {
  write_file(path, fmt::format(fmt::runtime(page_files.at("page.html.in")), escape_html(title),
                               page_files.at("page.css"), escape_html(subtitle), body.markup, version()));
}

}  // namespace pathvg
