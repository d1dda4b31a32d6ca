#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <semaphore>
#include <string>
#include <vector>

#include "base/core/json.h"

namespace pathvg::net {

struct ChatSettings {
  std::string endpoint;  ///< The server's URL, up to but without /chat/completions.
  std::string model;
  std::string key;
  fs::path cache;
  int timeout_seconds = 120;
  int retries = 6;
  int max_tokens = 256;  ///< It is raised for a model that uses them all to think.
  int parallel = 1;      ///< The most requests that are under way at once.
};

/// What to do with a reply that ran into the token limit.
enum class CutReply : uint8_t {
  drop_last_line,  ///< For a list, whose whole lines are of use.
  mark,       ///< For prose: if more tokens do not help, its whole sentences are kept, and it says that it was cut.
  ask_again,  ///< For a reply whose end decides its meaning.
};

/// What came of a question: the answer without the model's thinking, or else why there is none.
struct ChatAnswer {
  std::string text = {};
  std::string failure = {};
  bool ran_out_of_tokens = false;
  std::vector<std::string> rejected = {};  ///< The replies that could not be used, and were asked for again.
};

/// The messages of a conversation that is one request about some pictures, each the bytes of a JPEG file.
Json picture_request(const std::vector<std::string>& pictures, const std::string& request);

/// Reads the body of a chat completion. Throws if it is none.
ChatAnswer parse_chat_reply(const std::string& body, CutReply if_cut = CutReply::drop_last_line);

/// A language model behind an OpenAI-compatible server. Each answer is added to a cache file as it comes, so that
/// nothing is asked twice, even by a later run. Several threads may use it at once.
class Chat {
 public:
  explicit Chat(ChatSettings settings);

  /// Says what is wrong with a reply, in words for the model, or returns an empty string.
  using Objection = std::function<std::string(const std::string& reply)>;

  /// A reply that meets an objection is asked for again, twice at most. A failure is not cached, so a later run asks
  /// again. `label` goes into the cache, for people who read it. Throws if the server cannot be reached, or refuses
  /// requests of any content. Once three requests in a row have found the server out of order, it throws without
  /// trying.
  ChatAnswer ask(Json messages, const std::string& label, CutReply if_cut = CutReply::drop_last_line,
                 const Objection& objection = {});
  [[nodiscard]] size_t questions_sent() const;

 private:
  /// How requests must be put to this server.
  struct Dialect {
    std::string limit_key = "max_tokens";
    int token_limit = 0;
    bool sets_temperature = true;

    bool operator==(const Dialect&) const = default;
  };

  ChatAnswer send_unless_down(const Json& messages, CutReply if_cut);
  ChatAnswer send(const Json& messages, CutReply if_cut);
  /// Changes the dialect after a request in the `used` one has run out of tokens, or was refused with this message.
  /// Returns whether another attempt would differ.
  bool adapt(const Dialect& used, bool ran_out_of_tokens, const std::string& message);

  ChatSettings settings_;
  std::counting_semaphore<> free_places_;
  mutable std::mutex mutex_;                    // Guards the members below, and the cache file.
  std::map<std::string, std::string> answers_;  // Keyed by a digest of the model's name and the messages.
  Dialect dialect_;
  size_t sent_ = 0;
  int failures_in_a_row_ = 0;
  std::string last_failure_;
};

}  // namespace pathvg::net
