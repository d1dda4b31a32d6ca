#include "pathvg/net/chat.h"

#include <nlohmann/json.hpp>

#include "http.h"
#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/journal.h"
#include "pathvg/core/json.h"
#include "retry.h"

namespace pathvg::net {
namespace {

constexpr int chat_cache_version = 1;
constexpr size_t max_answer_bytes = size_t{1} << 19;

std::string answer_in(const std::string& body) {
  const Json::json_pointer place("/choices/0/message/content");
  const Json reply = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!reply.contains(place) || !reply[place].is_string())
    fail("the server's reply is no chat completion: {}", excerpt(body));
  std::string answer = reply[place];
  // An answer that ran into the token limit ends in half a line, which is dropped. If it has no line end, npos + 1 is 0
  // and all of it is dropped.
  if (reply["choices"][0].value("finish_reason", Json()) == "length") answer.erase(answer.rfind('\n') + 1);
  return answer;
}

}  // namespace

Chat::Chat(ChatSettings settings, std::string preamble)
    : settings_(std::move(settings)), preamble_(std::move(preamble)) {
  if (!settings_.endpoint.starts_with("http://") && !settings_.endpoint.starts_with("https://"))
    refuse("the endpoint must start with http:// or https://, not {}", settings_.endpoint);
  while (settings_.endpoint.ends_with('/')) settings_.endpoint.pop_back();
  if (!settings_.endpoint.ends_with("/chat/completions")) settings_.endpoint += "/chat/completions";
  make_folder(settings_.cache.parent_path());
  if (!fs::exists(settings_.cache))
    write_file(settings_.cache, json_line({{"chat_cache_version", chat_cache_version}}));
  Json version;
  read_journal(settings_.cache, [&](const Json& row, size_t line) {
    if (line == 1) version = row.value("chat_cache_version", Json());
    if (row.value("request", Json()).is_string() && row.value("answer", Json()).is_string())
      answers_[row["request"]] = row["answer"];
  });
  if (version.is_null())
    refuse("{}: is not a cache of answers; name another file with --cache", settings_.cache.string());
  within(settings_.cache.string(), [&] { check_format_version("cache", version, chat_cache_version); });
}

const std::string& Chat::ask(const std::string& question) {
  Json request = {
      {"model", settings_.model}, {"messages", Json::parse(preamble_)}, {"temperature", 0}, {"max_tokens", 256}};
  request["messages"].push_back({{"role", "user"}, {"content", question}});
  const std::string digest = sha1(request.dump());
  if (const auto found = answers_.find(digest); found != answers_.end()) return found->second;

  const std::string answer = answer_in(send(request.dump()));
  JournalWriter(settings_.cache).add({{"request", digest}, {"question", question}, {"answer", answer}});
  ++sent_;
  return answers_[digest] = answer;
}

std::string Chat::send(const std::string& body) const {
  std::string reply;
  const auto receive = [&](long /*status*/, std::string_view piece) {
    reply += piece;
    if (reply.size() > max_answer_bytes) fail("{}: the reply is past the limit of 512 KiB", settings_.endpoint);
  };
  const RetryPolicy policy{
      .retries = settings_.retries,
      .pause = [](int failures) { return std::chrono::milliseconds(250 << std::min(failures, 8)); },
      .advice = "the answers so far are kept, and the same command goes on"};
  with_retries(policy, [&] {
    reply.clear();
    const long status = http_post({settings_.endpoint, settings_.key, settings_.timeout_seconds}, body, receive);
    if (status == 200) return;
    const std::string problem = fmt::format("{}: HTTP {}: {}", settings_.endpoint, status, excerpt(reply));
    if (status >= 500 || status == 408 || status == 429) throw NetworkError(problem);
    refuse("{}; check --endpoint, --llm and PATHVG_API_KEY", problem);
  });
  return reply;
}

}  // namespace pathvg::net
