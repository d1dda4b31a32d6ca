#pragma once

#include <string>
#include <vector>

namespace pathvg::net {

struct EmbeddingServer {
  std::string endpoint;  ///< The server's URL, up to but without /embeddings.
  std::string model;
  std::string key;
};

/// Asks an OpenAI-compatible server for a text's embedding.
std::vector<double> fetch_embedding(const EmbeddingServer& server, const std::string& text);

}  // namespace pathvg::net
