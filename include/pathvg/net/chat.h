#pragma once

#include <map>
#include <string>

#include "pathvg/core/files.h"

namespace pathvg::net {

struct ChatSettings {
  std::string endpoint;  ///< The server's URL, up to but without /chat/completions.
  std::string model;
  std::string key;
  fs::path cache;
  int timeout_seconds = 120;
  int retries = 4;
};

/// A language model behind an OpenAI-compatible server. Each answer is added to a cache file as it comes,
/// so that nothing is asked twice, even by a later run.
class Chat {
 public:
  /// `preamble` is a JSON array of the messages that come before each question.
  Chat(ChatSettings settings, std::string preamble);

  const std::string& ask(const std::string& question);
  [[nodiscard]] size_t questions_sent() const { return sent_; }

 private:
  [[nodiscard]] std::string send(const std::string& body) const;

  ChatSettings settings_;
  std::string preamble_;
  std::map<std::string, std::string>
      answers_;  // Keyed by the request's digest, which covers the model but not the server.
  size_t sent_ = 0;
};

}  // namespace pathvg::net
