#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "base/core/json.h"

// What the requests to all services of an OpenAI-compatible server have in common.

namespace pathvg::net {

/// Adds a service such as "/embeddings" to the endpoint, unless it is there already. Refuses what is not an HTTP
/// address.
std::string service_url(const std::string& endpoint, const std::string& service);

/// The text at a JSON pointer, or an empty string.
std::string text_at(const Json& json, const char* pointer);

/// The server's own words, from the places where the common servers put them.
std::string error_message_in(const std::string& body);

struct ServiceRequest {
  std::string url;
  std::string key;
  Json body;
  int timeout_seconds = 120;
  int retries = 6;
  const char* advice = "run the command again";
};

struct ServiceReply {
  long status = 0;
  std::string body;
  std::string problem;  ///< The address, the status and the server's words, for a message.
};

/// Sends the request again while the server is busy or out of reach, and throws once no attempt is left.
ServiceReply post_to_service(const ServiceRequest& request);

}  // namespace pathvg::net
