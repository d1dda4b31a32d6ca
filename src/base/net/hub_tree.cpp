#include "base/net/hub_tree.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/strings.h"
#include "base/net/retry.h"

namespace pathvg::net {
namespace {

constexpr size_t max_listing_bytes = size_t{1} << 26;
constexpr size_t max_listing_pages = 10'000;

/// The query of the `<address>; rel="next"` in a Link header, or an empty string after the last page. The rest of the
/// address is not used, so that the token never goes to another host, and a mirror's pages come from the mirror.
std::string next_page_query(const std::string& header) {
  for (const std::string& link : split(header, '<')) {
    const size_t end = link.find('>');
    const size_t query = link.find('?');
    if (end != std::string::npos && query < end && link.find("next", end) != std::string::npos)
      return link.substr(query, end - query);
  }
  return "";
}

void add_listed_files(const std::string& page, const std::string& address, std::set<std::string>& files) {
  const Json entries = parse_json_or_null(page);
  if (!entries.is_array()) fail("{}: the answer is no list of files: {}", address, excerpt(page));
  for (const Json& entry : entries) {
    if (!entry.is_object() || entry.value("type", Json()) != "file" || !entry.value("path", Json()).is_string())
      continue;
    const auto path = entry["path"].get<std::string>();
    const auto leads_out = [](const std::string& part) {
      return part.empty() || part == ".." || part.find('\0') != std::string::npos;
    };
    if (path.empty() || std::ranges::any_of(split(path, '/'), leads_out))
      refuse("{}: lists {}, which would lie outside its folder", address, excerpt(path));
    files.insert(path);
  }
}

}  // namespace

std::optional<std::vector<std::string>> list_tree(HttpRequest request) {
  const std::string first_url = request.url;
  const std::string address = request.shown();
  std::set<std::string> files;
  std::set<std::string> queries;
  for (std::string query = "?recursive=true"; !query.empty();) {
    if (!queries.insert(query).second || queries.size() > max_listing_pages) fail("{}: its pages never end", address);
    request.url = first_url + query;
    std::string page;
    HttpResponse response;
    with_retries({}, [&] {
      page.clear();
      response = http_get(request, [&](long /*status*/, std::string_view piece) {
        page += piece;
        if (page.size() > max_listing_bytes) fail("{}: a page is past the limit of 64 MiB", address);
      });
      throw_if_busy(response, fmt::format("{}: HTTP {}", address, response.status));
    });
    if (response.status == 404 && queries.size() == 1) return std::nullopt;
    if (response.status == 401 || response.status == 403)
      refuse("{}: HTTP {}; if the repository is gated, accept its terms and set HF_TOKEN", address, response.status);
    if (response.status != 200) fail("{}: HTTP {}; run the command again", address, response.status);
    add_listed_files(page, address, files);
    query = next_page_query(response.header("link"));
  }
  return std::vector(files.begin(), files.end());
}

}  // namespace pathvg::net
