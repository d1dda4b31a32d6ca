#include "base/net/embeddings.h"

#include "base/core/fail.h"
#include "base/core/strings.h"
#include "base/net/openai.h"

namespace pathvg::net {

std::vector<double> fetch_embedding(const EmbeddingServer& server, const std::string& text) {
  const ServiceReply reply = post_to_service({.url = service_url(server.endpoint, "/embeddings"),
                                              .key = server.key,
                                              .body = {{"model", server.model}, {"input", text}}});
  if (reply.status != 200) refuse("{}; check --endpoint, --llm and PATHVG_API_KEY", reply.problem);
  try {
    return parse_json(reply.body).at("data").at(0).at("embedding").get<std::vector<double>>();
  } catch (const std::exception&) {
    fail("{}: the reply holds no embedding: {}", without_credentials(server.endpoint), error_message_in(reply.body));
  }
}

}  // namespace pathvg::net
