#include "base/net/openai.h"

#include "base/core/fail.h"
#include "base/net/http.h"
#include "base/net/retry.h"

namespace pathvg::net {

std::string service_url(const std::string& endpoint, const std::string& service) {
  if (!endpoint.starts_with("http://") && !endpoint.starts_with("https://"))
    refuse("the endpoint must start with http:// or https://, not {}", without_credentials(endpoint));
  // Azure names the version of its API in a query, which stays at the end.
  const size_t query = std::min(endpoint.find('?'), endpoint.size());
  std::string path = endpoint.substr(0, query);
  while (path.ends_with('/')) path.pop_back();
  return (path.ends_with(service) ? path : path + service) + endpoint.substr(query);
}

std::string text_at(const Json& json, const char* pointer) {
  const Json::json_pointer place(pointer);
  return json.contains(place) && json[place].is_string() ? json[place].get<std::string>() : "";
}

std::string error_message_in(const std::string& body) {
  std::string message;
  const Json reply = parse_json_or_null(body);
  for (const char* place : {"/error/message", "/error", "/message", "/detail"}) {
    if (message.empty()) message = text_at(reply, place);
  }
  return (message.empty() ? body : message).substr(0, 600);
}

ServiceReply post_to_service(const ServiceRequest& request) {
  constexpr size_t shortest_secret = 6;  // Local servers are given keys such as "none".
  constexpr size_t longest_reply = size_t{1} << 19;
  const std::string address = without_credentials(request.url);
  ServiceReply reply;
  const auto receive = [&](long /*status*/, std::string_view piece) {
    reply.body += piece;
    if (reply.body.size() > longest_reply) fail("{}: the reply is past the limit of 512 KiB", address);
  };
  with_retries({.retries = request.retries, .advice = request.advice}, [&] {
    reply.body.clear();
    const HttpResponse response =
        http_post({request.url, request.key, request.timeout_seconds}, request.body.dump(), receive);
    reply.status = response.status;
    // Some servers quote the key that they have refused.
    while (reply.status != 200 && request.key.size() >= shortest_secret &&
           reply.body.find(request.key) != std::string::npos)
      reply.body.erase(reply.body.find(request.key), request.key.size());
    reply.problem = fmt::format("{}: HTTP {}: {}", address, response.status, error_message_in(reply.body));
    throw_if_busy(response, reply.problem);
  });
  return reply;
}

}  // namespace pathvg::net
