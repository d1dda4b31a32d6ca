#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <regex>

#include "pathvg/core/error.h"
#include "support/server.h"

namespace pathvg {

/// A running pathvg review, and a client of it.
class ReviewServer {
 public:
  explicit ReviewServer(const Words& arguments) : process(Words{"pathvg", "review"} + arguments) {
    process.await("left to review");
    const std::string address = process.output();
    std::smatch parts;
    if (!std::regex_match(address, parts, std::regex(R"(http://127\.0\.0\.1:(\d+)/(\?token=[0-9a-f]{32})\n)")))
      throw Error("unexpected address " + address);
    port = std::stoi(parts[1]);
    token = parts[2];
  }

  /// Posts the body if there is one.
  [[nodiscard]] httplib::Response send(const std::string& target, const httplib::Headers& headers = {},
                                       const Json& body = {}) const {
    httplib::Client client("127.0.0.1", port);
    client.set_path_encode(false);
    const auto result =
        body.is_null() ? client.Get(target, headers) : client.Post(target, headers, body.dump(), "application/json");
    if (!result) throw Error("no answer to " + target);
    return *result;
  }

  Json ask(const std::string& path, const Json& body = {}) const {
    return Json::parse(send(path + token, {}, body).body);
  }

  /// Decides on a region as it was proposed, but for `edits`.
  Json decide(int number, const char* verdict, const Json& edits = Json::object()) const {
    Json decision = ask(fmt::format("/regions/{}", number))["proposal"];
    decision.update({{"verdict", verdict}, {"seconds", 1.5}});
    decision.update(edits);
    return ask(fmt::format("/regions/{}", number), decision);
  }

  Process process;
  int port = 0;
  std::string token;
};

}  // namespace pathvg
