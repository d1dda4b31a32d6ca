#pragma once

#include <map>
#include <string>

#include "pathvg/core/files.h"
#include "pathvg/core/json.h"

namespace pathvg::net {

struct ChatSettings {
  std::string endpoint;  ///< The server's URL, up to but without /chat/completions.
  std::string model;
  std::string key;
  fs::path cache;
  int timeout_seconds = 120;
  int retries = 6;
};

/// What came of a question: the answer without the model's thinking, or else why there is none.
struct ChatAnswer {
  std::string text = {};
  std::string failure = {};
  bool ran_out_of_tokens = false;
};

/// Reads the body of a chat completion. Throws if it is none.
ChatAnswer parse_chat_reply(const std::string& body);

/// A language model behind an OpenAI-compatible server. Each answer is added to a cache file as it comes,
/// so that nothing is asked twice, even by a later run.
class Chat {
 public:
  /// `preamble` is a JSON array of the messages that come before each question.
  Chat(ChatSettings settings, std::string preamble);

  /// A failure is not cached, so a later run asks again. Throws if the server cannot be reached, or refuses all
  /// questions.
  const ChatAnswer& ask(const std::string& question);
  [[nodiscard]] size_t questions_sent() const { return sent_; }

 private:
  ChatAnswer send(const Json& messages);
  /// Changes the requests from now on to suit a server that has refused one with this message. Returns whether it did.
  bool adapt_to(const std::string& message);

  ChatSettings settings_;
  std::string preamble_;
  std::map<std::string, ChatAnswer> answers_;  // Keyed by a digest of the model's name and the messages.
  std::string limit_key_ = "max_tokens";
  int token_limit_ = 256;
  bool sets_temperature_ = true;
  size_t sent_ = 0;
};

}  // namespace pathvg::net
