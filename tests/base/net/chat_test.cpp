// What real chat servers answer, imitated on loopback.
#include "support/server.h"

namespace pathvg {
namespace {

Json completion(const Json& content, const std::string& finish = "stop") {
  return {{"choices", {{{"message", {{"content", content}}}, {"finish_reason", finish}}}}};
}

class ChatServers : public testing::Test {
 protected:
  ChatServers() {
    std::string rows;
    for (const char* text : {"Gland", "Fat", "Stroma"})
      rows += json_line({{"image", "a.png"}, {"bbox", {0, 0, 1, 1}}, {"expression", text}});
    scratch.write("in.jsonl", rows);
  }

  [[nodiscard]] Words ask() const {
    return {"pathvg",         "knowledge",           "--input_jsonl", scratch / "in.jsonl",
            "--output_jsonl", scratch / "out.jsonl", "--endpoint",    server.address()};
  }

  [[nodiscard]] std::string knowledge() const {
    Json all;
    for (const Json& row : read_rows(scratch / "out.jsonl")) all.push_back(row["knowledge"]);
    return all.dump();
  }

  Scratch scratch;
  std::function<Json(const std::string& question, const Json& request, httplib::Response&)> reply;
  LocalServer server{[this](const httplib::Request& sent, httplib::Response& response) {
    const Json request = Json::parse(sent.body);
    response.set_content(reply(request["messages"].back()["content"], request, response).dump(), "application/json");
  }};
};

TEST_F(ChatServers, ThoughtsAndApologiesAreNoKnowledge) {
  reply = [](const std::string& question, const Json& /*request*/, httplib::Response& /*response*/) {
    if (question == "Fat") return completion("I'm sorry: I cannot help with that.");
    return completion((question == "Gland" ? "<think>" : "") + ("The user asks: what is it?\n</think>\n" + question) +
                      " - A thing.");
  };
  EXPECT_THAT(run_well(ask()).err, HasSubstr("1 expressions got no knowledge"));
  EXPECT_EQ(knowledge(), R"([["Gland - A thing."],[],["Stroma - A thing."]])");
}

TEST_F(ChatServers, ADeclinedQuestionStopsNoOtherAndIsAskedAgainNextTime) {
  bool declines = true;
  reply = [&](const std::string& question, const Json& /*request*/, httplib::Response& /*response*/) {
    if (declines && question != "Stroma")
      return question == "Fat" ? completion(nullptr, "content_filter") : completion("");
    return completion(question + " - A thing.");
  };
  run_well(ask());
  EXPECT_EQ(knowledge(), R"([[],[],["Stroma - A thing."]])");
  declines = false;
  run_well(ask());
  EXPECT_THAT(knowledge(), Not(HasSubstr("[]")));
}

TEST_F(ChatServers, AReasoningModelGetsTheParametersAndTheTokensThatItNeeds) {
  reply = [](const std::string& question, const Json& request, httplib::Response& response) -> Json {
    if (!request.contains("max_tokens") && !request.contains("temperature"))
      return request["max_completion_tokens"] < 1000 ? completion(nullptr, "length")
                                                     : completion(question + " - A thing.");
    response.status = 400;
    return {{"error",
             {{"message", request.contains("max_tokens") ? "Use 'max_completion_tokens' instead."
                                                         : "'temperature' does not support 0."}}}};
  };
  run_well(ask());
  EXPECT_THAT(knowledge(), Not(HasSubstr("[]")));
}

TEST_F(ChatServers, ARequestThatIsTooLongOrFilteredCostsOnlyItsOwnItem) {
  reply = [](const std::string& question, const Json& /*request*/, httplib::Response& response) -> Json {
    if (question == "Fat") return {{"choices", {{{"finish_reason", "content_filter: PROHIBITED_CONTENT"}}}}};
    if (question == "Stroma") return completion("<unused94>thought\nFat - No.<unused95>Stroma - A thing.");
    response.status = 400;
    return {{"error", {{"message", "This model's maximum context length is 8 tokens."}}}};
  };
  run_well(ask());
  EXPECT_EQ(knowledge(), R"([[],[],["Stroma - A thing."]])");
}

TEST_F(ChatServers, OnThisMachineGetTheirQueryAndNoProxyWhileTheirSecretsAreNotShown) {
  std::string target;
  const LocalServer azure([&](const httplib::Request& sent, httplib::Response& response) {
    target = sent.target;
    response.status = 404;
  });
  const std::string endpoint = "http://me:hunter2@" + azure.address().substr(7) + "/v1?api-version=hunter3";
  const Outcome outcome = run(Words{"http_proxy=http://127.0.0.1:" + free_port(), "no_proxy=", "NO_PROXY="} + ask() +
                              Words{"--endpoint", endpoint});
  EXPECT_EQ(target, "/v1/chat/completions?api-version=hunter3");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("HTTP 404"), Not(HasSubstr("hunter"))));
}

TEST_F(ChatServers, ADeeplyNestedReplyIsAnErrorAndNoCrash) {
  const LocalServer deep([](const httplib::Request& /*sent*/, httplib::Response& response) {
    response.set_content(R"({"choices": )" + std::string(200'000, '[') + std::string(200'000, ']') + ", \"a\": 1}",
                         "application/json");
  });
  const Outcome outcome = run(ask() + Words{"--endpoint", deep.address()});
  EXPECT_GT(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("no chat completion"));
}

TEST_F(ChatServers, TheHubsOwnHeaderAlsoAsksForAPause) {
  int requests = 0;
  reply = [&](const std::string& /*question*/, const Json& /*request*/, httplib::Response& response) -> Json {
    response.status = ++requests == 1 ? 429 : 404;
    response.set_header("RateLimit", R"("api";r=0;t=3)");
    return {};
  };
  EXPECT_THAT(run(ask()).err, HasSubstr("trying again in 3 s"));
}

TEST_F(ChatServers, TheServersPauseAndItsWholeMessageAreHeeded) {
  int requests = 0;
  reply = [&](const std::string& /*question*/, const Json& /*request*/, httplib::Response& response) -> Json {
    response.status = ++requests == 1 ? 429 : 404;
    response.set_header("Retry-After", "2");
    return {{"error", {{"message", std::string(200, '.') + " pull the model first"}}}};
  };
  EXPECT_THAT(run(ask()).err, AllOf(HasSubstr("trying again in 2 s"), HasSubstr("pull the model first; check")));
}

}  // namespace
}  // namespace pathvg
