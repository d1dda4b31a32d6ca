#include "pathvg/net/chat.h"

#include <c10/util/hash.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <thread>

#include "http.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/json.h"
#include "pathvg/core/log.h"

namespace pathvg {
namespace {

constexpr int chat_cache_version = 1;
constexpr size_t max_answer_bytes = size_t{1} << 19;

std::string answer_in(const std::string& body) {
  const Json::json_pointer place("/choices/0/message/content");
  const Json reply = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!reply.contains(place) || !reply[place].is_string())
    fail("the server's reply is no chat completion: {}", excerpt(body));
  std::string answer = reply[place];
  // An answer that ran into the limit ends in half a line.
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
  // A line that a kill cut short is asked again.
  std::ignore = read_jsonl(settings_.cache, [&](const Json& row, size_t line) {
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
  const std::string digest = c10::sha1(request.dump()).str();
  if (const auto found = answers_.find(digest); found != answers_.end()) return found->second;

  const std::string answer = answer_in(send(request.dump()));
  std::ofstream cache(settings_.cache, std::ios::app);
  cache << (sent_++ == 0 ? "\n" : "") << json_line({{"request", digest}, {"question", question}, {"answer", answer}})
        << std::flush;
  if (!cache) fail("{}: cannot write: {}", settings_.cache.string(), std::system_category().message(errno));
  return answers_[digest] = answer;
}

std::string Chat::send(const std::string& body) const {
  for (int attempt = 0;; ++attempt) {
    std::string reply;
    std::string problem;
    try {
      const long status = http_post({settings_.endpoint, settings_.key, settings_.timeout_seconds}, body,
                                    [&](long /*status*/, std::string_view piece) {
                                      reply += piece;
                                      if (reply.size() > max_answer_bytes)
                                        fail("{}: the reply is past the limit of 512 KiB", settings_.endpoint);
                                    });
      if (status == 200) return reply;
      problem = fmt::format("{}: HTTP {}: {}", settings_.endpoint, status, excerpt(reply));
      if (status < 500 && status != 408 && status != 429)
        refuse("{}; check --endpoint, --llm and PATHVG_API_KEY", problem);
    } catch (const NetworkError& error) {
      problem = error.what();
    }
    if (attempt == settings_.retries) fail("{}; the answers so far are kept, and the same command goes on", problem);
    logger().warn("{}; trying again", problem);
    std::this_thread::sleep_for(std::chrono::milliseconds(500 << std::min(attempt, 7)));
  }
}

}  // namespace pathvg
