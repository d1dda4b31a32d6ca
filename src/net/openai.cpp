#include "openai.h"

#include "http.h"
#include "pathvg/core/fail.h"
#include "retry.h"

namespace pathvg::net {

std::string service_url(std::string endpoint, const std::string& service) {
  if (!endpoint.starts_with("http://") && !endpoint.starts_with("https://"))
    refuse("the endpoint must start with http:// or https://, not {}", endpoint);
  while (endpoint.ends_with('/')) endpoint.pop_back();
  return endpoint.ends_with(service) ? endpoint : endpoint + service;
}

std::string text_at(const Json& json, const char* pointer) {
  const Json::json_pointer place(pointer);
  return json.contains(place) && json[place].is_string() ? json[place].get<std::string>() : "";
}

std::string error_message_in(const std::string& body) {
  std::string message;
  try {
    const Json reply = parse_json(body);
    for (const char* place : {"/error/message", "/error", "/message", "/detail"}) {
      if (message.empty()) message = text_at(reply, place);
    }
  } catch (const InputError&) {
    message.clear();
  }
  return (message.empty() ? body : message).substr(0, 600);
}

ServiceReply post_to_service(const ServiceRequest& request) {
  constexpr size_t longest_reply = size_t{1} << 19;
  ServiceReply reply;
  const auto receive = [&](long /*status*/, std::string_view piece) {
    reply.body += piece;
    if (reply.body.size() > longest_reply) fail("{}: the reply is past the limit of 512 KiB", request.url);
  };
  with_retries({.retries = request.retries, .advice = request.advice}, [&] {
    reply.body.clear();
    const HttpResponse response =
        http_post({request.url, request.key, request.timeout_seconds}, request.body.dump(), receive);
    reply.status = response.status;
    reply.problem = fmt::format("{}: HTTP {}: {}", request.url, response.status, error_message_in(reply.body));
    throw_if_busy(response, reply.problem);
  });
  return reply;
}

}  // namespace pathvg::net
