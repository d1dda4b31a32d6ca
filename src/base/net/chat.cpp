#include "base/net/chat.h"

#include <nlohmann/json.hpp>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/journal.h"
#include "base/core/json.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/net/openai.h"

namespace pathvg::net {
namespace {

constexpr int chat_cache_version = 1;

/// A reasoning model may need thousands of tokens before it starts to answer.
constexpr int most_tokens = 16'384;

/// The server is in order, but has refused a request for a reason that may hold for all of them.
class BadRequest : public InputError {
 public:
  using InputError::InputError;
};

/// Some servers put the opening tag into the prompt, so the answer may have only the closing one. If it has only the
/// opening one, the model never got past thinking.
std::string without_thinking(std::string_view answer) {
  for (const auto& [open, close] : {std::pair<std::string_view, std::string_view>{"<think>", "</think>"},
                                    {"<thinking>", "</thinking>"},
                                    {"[THINK]", "[/THINK]"},
                                    {"<thought>", "</thought>"},
                                    {"<unused94>", "<unused95>"},  // MedGemma
                                    {"◁think▷", "◁/think▷"},       // Kimi-VL
                                    {"<|channel|>analysis", "<|channel|>final<|message|>"}}) {
    if (const size_t end = answer.rfind(close); end != std::string_view::npos) answer.remove_prefix(end + close.size());
    answer = answer.substr(0, answer.find(open));
  }
  return trim(answer).empty() ? "" : std::string(answer);
}

bool mentions(const std::string& text, std::initializer_list<const char*> words) {
  const std::string lower = ascii_lower(text);
  return std::ranges::any_of(words, [&](const char* word) { return lower.find(word) != std::string::npos; });
}

/// The whole sentences of a description that ran into the token limit, with a remark that it is not all.
std::string marked_as_cut(const std::string& text) {
  const size_t end = (text + ' ').rfind(". ");
  return end == std::string::npos ? "" : text.substr(0, end + 1) + " [The rest of this was cut off.]";
}

}  // namespace

Json picture_request(const std::vector<std::string>& pictures, const std::string& request) {
  Json content = Json::array();
  for (const std::string& jpeg : pictures)
    content.push_back({{"type", "image_url"}, {"image_url", {{"url", "data:image/jpeg;base64," + base64(jpeg)}}}});
  content.push_back({{"type", "text"}, {"text", request}});
  return Json::array({{{"role", "user"}, {"content", content}}});
}

ChatAnswer parse_chat_reply(const std::string& body, CutReply if_cut) {
  const Json reply = parse_json_or_null(body);
  const std::string finish = text_at(reply, "/choices/0/finish_reason");
  // A server that declines may send no message, or no choice at all.
  const std::string refusal = text_at(reply, "/choices/0/message/refusal");
  const bool has_no_choice = reply.contains("choices") && reply["choices"].empty();
  if (!refusal.empty() || has_no_choice ||
      mentions(finish, {"filter", "safety", "recitation", "prohibited", "blocklist", "error", "abort"}))
    return {.failure = fmt::format("the server declined: {:.200}", refusal.empty() ? finish : refusal)};
  const bool is_cut = mentions(finish, {"length", "max_tokens"});
  const Json::json_pointer message("/choices/0/message");
  const bool has_message = reply.contains(message) && reply[message].is_object();
  if (!has_message && !is_cut) fail("the server's reply is no chat completion: {}", error_message_in(body));

  std::string text = text_at(reply, "/choices/0/message/content");
  for (const Json& part : has_message ? reply[message].value("content", Json()) : Json())
    text += text_at(part, "/type") == "text" ? text_at(part, "/text") : "";
  text = without_thinking(text);
  // An answer that ran into the token limit ends in half a line, which is dropped. If it has no line end, npos + 1 is 0
  // and all of it is dropped.
  if (is_cut && if_cut == CutReply::drop_last_line) text.erase(text.rfind('\n') + 1);
  if (is_cut && if_cut == CutReply::mark) text = marked_as_cut(text);
  if (!trim(text).empty()) return {.text = text, .ran_out_of_tokens = is_cut && if_cut != CutReply::drop_last_line};
  if (is_cut) return {.failure = "the model used up its tokens before it answered", .ran_out_of_tokens = true};
  return {.failure = "the answer was empty"};
}

Chat::Chat(ChatSettings settings)
    : settings_(std::move(settings)), free_places_(settings_.parallel), dialect_{.token_limit = settings_.max_tokens} {
  settings_.endpoint = service_url(settings_.endpoint, "/chat/completions");
  make_folder(settings_.cache.parent_path());
  if (!fs::exists(settings_.cache))
    write_file(settings_.cache, json_line({{"chat_cache_version", chat_cache_version}}));
  Json version;
  read_journal(settings_.cache, [&](const Json& row, size_t line) {
    if (line == 1) version = row.value("chat_cache_version", Json());
    if (const std::string answer = without_thinking(text_at(row, "/answer")); !answer.empty())
      answers_[text_at(row, "/request")] = answer;
  });
  if (version.is_null())
    refuse("{}: is not a cache of answers; name another file with --cache", settings_.cache.string());
  within(settings_.cache.string(), [&] { check_format_version("cache", version, chat_cache_version); });
}

ChatAnswer Chat::ask(Json messages, const std::string& label, CutReply if_cut, const Objection& objection) {
  constexpr size_t most_attempts = 3;
  // The cache's key is the plain form of the first request, however it has to be put to this server.
  const std::string digest =
      sha1(Json{{"model", settings_.model}, {"messages", messages}, {"temperature", 0}, {"max_tokens", 256}}.dump());
  if (const std::scoped_lock lock(mutex_);
      answers_.contains(digest) && (!objection || objection(answers_[digest]).empty()))
    return {answers_[digest]};
  for (std::vector<std::string> rejected;;) {
    ChatAnswer answer = send_unless_down(messages, if_cut);
    answer.rejected = rejected;
    std::string complaint = answer.failure.empty() && objection ? objection(answer.text) : "";
    if (answer.failure.empty() && answer.ran_out_of_tokens && if_cut == CutReply::ask_again)
      complaint = "The reply was cut off. Be brief.";
    if (complaint.empty()) {
      const std::scoped_lock lock(mutex_);
      ++sent_;
      if (!answer.failure.empty()) return answer;
      JournalWriter(settings_.cache).add({{"request", digest}, {"question", label}, {"answer", answer.text}});
      answers_[digest] = answer.text;
      return answer;
    }
    rejected.push_back(answer.text);
    if (rejected.size() == most_attempts)
      return {.failure = fmt::format("none of {} replies could be used; of the last: {}", most_attempts, complaint),
              .rejected = rejected};
    messages.push_back({{"role", "assistant"}, {"content", answer.text}});
    messages.push_back({{"role", "user"}, {"content", complaint}});
  }
}

size_t Chat::questions_sent() const {
  const std::scoped_lock lock(mutex_);
  return sent_;
}

ChatAnswer Chat::send_unless_down(const Json& messages, CutReply if_cut) {
  constexpr int failures_that_mean_down = 3;
  free_places_.acquire();
  const std::unique_ptr<Chat, void (*)(Chat*)> place(this, [](Chat* chat) { chat->free_places_.release(); });
  stop_if_asked();
  if (const std::scoped_lock lock(mutex_); failures_in_a_row_ >= failures_that_mean_down)
    fail("not asked, after this failure: {}", last_failure_);
  try {
    ChatAnswer answer = send(messages, if_cut);
    const std::scoped_lock lock(mutex_);
    failures_in_a_row_ = 0;
    return answer;
  } catch (const BadRequest&) {
    throw;
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    ++failures_in_a_row_;
    last_failure_ = error.what();
    throw;
  }
}

bool Chat::adapt(const Dialect& used, bool ran_out_of_tokens, const std::string& message) {
  const std::scoped_lock lock(mutex_);
  // Another thread may have met the same problem first.
  if (dialect_ != used) return true;
  const auto names = [&](const char* word) { return message.find(word) != std::string::npos; };
  if (ran_out_of_tokens && used.token_limit < most_tokens && !used.limit_key.empty()) {
    dialect_.token_limit = std::min(8 * used.token_limit, most_tokens);
    log_info("the model ran out of tokens, so it now gets {} tokens", dialect_.token_limit);
  } else if (used.limit_key == "max_tokens" &&
             (names("max_completion_tokens") || (names("max_tokens") && names("supported")))) {
    dialect_.limit_key = "max_completion_tokens";
  } else if (names("temperature") && used.sets_temperature) {
    dialect_.sets_temperature = false;
  } else if (used.token_limit > settings_.max_tokens && names("token")) {
    // The raised limit does not fit in this model's context, so the server is left to choose one.
    dialect_.limit_key.clear();
  }
  return dialect_ != used;
}

ChatAnswer Chat::send(const Json& messages, CutReply if_cut) {
  const Dialect used = [&] {
    const std::scoped_lock lock(mutex_);
    return dialect_;
  }();
  Json request = {{"model", settings_.model}, {"messages", messages}};
  if (used.sets_temperature) request["temperature"] = 0;
  if (!used.limit_key.empty()) request[used.limit_key] = used.token_limit;
  const auto [status, reply, problem] =
      post_to_service({.url = settings_.endpoint,
                       .key = settings_.key,
                       .body = request,
                       .timeout_seconds = settings_.timeout_seconds,
                       .retries = settings_.retries,
                       .advice = "the answers so far are kept, and the same command goes on"});
  if (status == 200) {
    ChatAnswer answer = parse_chat_reply(reply, if_cut);
    // A model that talks and never ends gets more tokens only once, since it may be going round in circles.
    const bool deserves_more = answer.text.empty() || used.token_limit == settings_.max_tokens;
    return answer.ran_out_of_tokens && deserves_more && adapt(used, true, "") ? send(messages, if_cut) : answer;
  }
  if (status == 400 || status == 413 || status == 422) {
    if (reply.find("content_filter") != std::string::npos || reply.find("content_policy") != std::string::npos)
      return {.failure = "the server declined: " + error_message_in(reply)};
    if (adapt(used, false, error_message_in(reply))) return send(messages, if_cut);
    // Once the server has answered anything, the endpoint and the model's name are known to be right.
    const std::scoped_lock lock(mutex_);
    if (status == 413 || sent_ > 0 ||
        mentions(error_message_in(reply), {"context", "too long", "too large", "too many", "exceed", "at most"}))
      return {.failure = "the server declined: " + error_message_in(reply)};
    throw BadRequest(problem + "; check --endpoint and --llm");
  }
  refuse("{}; check --endpoint, --llm and PATHVG_API_KEY", problem);
}

}  // namespace pathvg::net
