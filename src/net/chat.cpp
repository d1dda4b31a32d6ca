#include "pathvg/net/chat.h"

#include <nlohmann/json.hpp>

#include "openai.h"
#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/journal.h"
#include "pathvg/core/json.h"
#include "pathvg/core/log.h"
#include "pathvg/core/strings.h"

namespace pathvg::net {
namespace {

constexpr int chat_cache_version = 1;

/// A reasoning model may need thousands of tokens before it starts to answer.
constexpr int most_tokens = 16'384;

/// Some servers put the opening tag into the prompt, so the answer may have only the closing one. If it has only the
/// opening one, the model never got past thinking.
std::string without_thinking(std::string_view answer) {
  for (const auto& [open, close] : {std::pair<std::string_view, std::string_view>{"<think>", "</think>"},
                                    {"<thinking>", "</thinking>"},
                                    {"[THINK]", "[/THINK]"}}) {
    if (const size_t end = answer.rfind(close); end != std::string_view::npos) answer.remove_prefix(end + close.size());
    answer = answer.substr(0, answer.find(open));
  }
  return trim(answer).empty() ? "" : std::string(answer);
}

}  // namespace

ChatAnswer parse_chat_reply(const std::string& body) {
  Json reply;
  try {
    reply = parse_json(body);
  } catch (const InputError&) {
    reply = nullptr;
  }
  const Json::json_pointer message("/choices/0/message");
  if (!reply.contains(message) || !reply[message].is_object())
    fail("the server's reply is no chat completion: {}", error_message_in(body));
  std::string text = text_at(reply[message], "/content");
  for (const Json& part : reply[message].value("content", Json()))
    text += text_at(part, "/type") == "text" ? text_at(part, "/text") : "";
  const std::string finish = text_at(reply, "/choices/0/finish_reason");
  text = without_thinking(text);
  // An answer that ran into the token limit ends in half a line, which is dropped. If it has no line end, npos + 1 is 0
  // and all of it is dropped.
  if (finish == "length") text.erase(text.rfind('\n') + 1);
  const std::string refusal = text_at(reply[message], "/refusal");
  if (finish == "content_filter" || !refusal.empty())
    return {.failure = fmt::format("the server declined: {:.200}", refusal.empty() ? finish : refusal)};
  if (!trim(text).empty()) return {text};
  if (finish == "length")
    return {.failure = "the model used up its tokens before it answered", .ran_out_of_tokens = true};
  return {.failure = "the answer was empty"};
}

Chat::Chat(ChatSettings settings, std::string preamble)
    : settings_(std::move(settings)), preamble_(std::move(preamble)) {
  settings_.endpoint = service_url(settings_.endpoint, "/chat/completions");
  make_folder(settings_.cache.parent_path());
  if (!fs::exists(settings_.cache))
    write_file(settings_.cache, json_line({{"chat_cache_version", chat_cache_version}}));
  Json version;
  read_journal(settings_.cache, [&](const Json& row, size_t line) {
    if (line == 1) version = row.value("chat_cache_version", Json());
    if (const std::string answer = without_thinking(text_at(row, "/answer")); !answer.empty())
      answers_[text_at(row, "/request")] = {answer};
  });
  if (version.is_null())
    refuse("{}: is not a cache of answers; name another file with --cache", settings_.cache.string());
  within(settings_.cache.string(), [&] { check_format_version("cache", version, chat_cache_version); });
}

const ChatAnswer& Chat::ask(const std::string& question) {
  Json messages = Json::parse(preamble_);
  messages.push_back({{"role", "user"}, {"content", question}});
  // The cache's key is the plain form of the request, however it has to be put to this server.
  const std::string digest =
      sha1(Json{{"model", settings_.model}, {"messages", messages}, {"temperature", 0}, {"max_tokens", 256}}.dump());
  if (const auto found = answers_.find(digest); found != answers_.end()) return found->second;
  ChatAnswer answer = send(messages);
  while (answer.ran_out_of_tokens && token_limit_ < most_tokens) {
    token_limit_ *= 8;
    log_info("the model thinks before it answers, so it now gets {} tokens", token_limit_);
    answer = send(messages);
  }
  if (answer.failure.empty())
    JournalWriter(settings_.cache).add({{"request", digest}, {"question", question}, {"answer", answer.text}});
  ++sent_;
  return answers_[digest] = answer;
}

bool Chat::adapt_to(const std::string& message) {
  const auto names = [&](const char* word) { return message.find(word) != std::string::npos; };
  if (limit_key_ == "max_tokens" && (names("max_completion_tokens") || (names("max_tokens") && names("supported")))) {
    limit_key_ = "max_completion_tokens";
    return true;
  }
  if (names("temperature") && std::exchange(sets_temperature_, false)) return true;
  // The raised limit does not fit in this model's context, so the server is left to choose one.
  return token_limit_ > 256 && names("token") && !std::exchange(limit_key_, "").empty();
}

ChatAnswer Chat::send(const Json& messages) {
  Json request = {{"model", settings_.model}, {"messages", messages}};
  if (sets_temperature_) request["temperature"] = 0;
  if (!limit_key_.empty()) request[limit_key_] = token_limit_;
  const auto [status, reply, problem] =
      post_to_service({.url = settings_.endpoint, .key = settings_.key, .body = request, .timeout_seconds = settings_.timeout_seconds,
                       .retries = settings_.retries, .advice = "the answers so far are kept, and the same command goes on"});
  if (status == 200) return parse_chat_reply(reply);
  if (status == 400 || status == 422) {
    if (reply.find("content_filter") != std::string::npos || reply.find("content_policy") != std::string::npos)
      return {.failure = "the server declined: " + error_message_in(reply)};
    if (adapt_to(error_message_in(reply))) return send(messages);
  }
  refuse("{}; check --endpoint, --llm and PATHVG_API_KEY", problem);
}

}  // namespace pathvg::net
