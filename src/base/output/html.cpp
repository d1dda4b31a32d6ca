#include "base/output/html.h"

#include "pathvg/core/version.h"

namespace pathvg {
namespace {

constexpr const char* style_sheet = R"css(
body{font:15px/1.45 system-ui,sans-serif;color:#1d2430;background:#fff;max-width:1120px;margin:0 auto;padding:24px}
h1{font-size:26px;margin:0;overflow-wrap:anywhere}
h2{font-size:18px;margin:30px 0 2px;padding-top:14px;border-top:1px solid #dde1e7}
p,footer{color:#566070;margin:2px 0 12px;overflow-wrap:anywhere}
footer{margin-top:32px;font-size:13px}
table{border-collapse:collapse;font-variant-numeric:tabular-nums;margin:8px 0}
th,td{padding:5px 14px;text-align:right;border-bottom:1px solid #e8ebef}
th:first-child,td:first-child{text-align:left;padding-left:0;overflow-wrap:anywhere}
.charts,.gallery{display:grid;gap:16px;align-items:start}
.charts{grid-template-columns:repeat(auto-fit,minmax(320px,1fr))}
.charts>figure{max-width:550px}
.gallery{grid-template-columns:repeat(auto-fill,minmax(165px,1fr))}
figure{margin:0;break-inside:avoid}
figcaption{font-size:13px;overflow-wrap:anywhere}
figcaption small{display:block;color:#566070}
svg{display:block;width:100%;max-height:760px}
svg text{font-size:12px;fill:#566070}
.gallery svg{aspect-ratio:1;background:#f3f4f6;margin-bottom:4px}
.mark{fill:none;vector-effect:non-scaling-stroke;stroke-linejoin:round}
.key{display:inline-block;width:14px;height:4px;margin:0 5px 3px 0}
.report{font:14px/1.5 ui-monospace,monospace;white-space:pre-wrap;overflow-wrap:anywhere;background:#f3f4f6;padding:8px 12px;margin:6px 0}
.crops{display:grid;gap:16px;grid-template-columns:repeat(auto-fill,minmax(260px,1fr));margin-top:8px}
summary{color:#566070;font-size:13px}
.map{max-width:560px}
th.text,td.text{text-align:left;vertical-align:top}
a{color:#0b5cad}
small{font-weight:normal;color:#566070}
.legend{margin-right:14px;white-space:nowrap}
.warning{color:#8a3b00;background:#fff3e0;padding:8px 12px}
)css";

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

Html table(const std::vector<std::string>& header, const std::vector<std::vector<std::string>>& rows) {
  Html lines = html("<tr>");
  for (const std::string& cell : header) lines += html("<th>{}</th>", cell);
  for (const auto& row : rows) {
    lines += html("\n<tr>");
    for (const std::string& cell : row) lines += html("<td>{}</td>", cell);
  }
  return html("<table>{}</table>", lines);
}

void write_page(const fs::path& path, std::string_view title, std::string_view subtitle, const Html& body) {
  const Html page = html(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,"><title>{0}</title><style>{1}</style>
<h1>{0}</h1><p>{2}</p>
{3}
<footer>Made by pathvg {4}. For research, not for diagnosis.</footer></html>
)",
                         title, Html{style_sheet}, subtitle, body, version());
  write_file(path, page.markup);
}

}  // namespace pathvg
