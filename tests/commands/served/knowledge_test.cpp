#include <deque>
#include <future>

#include "support/server.h"

namespace pathvg {
namespace {

class Knowledge : public testing::Test {
 protected:
  static constexpr int hang = 0;

  Knowledge() {
    std::string rows;
    for (const char* text : {"Gland", "Vessel", "Gland"})
      rows += json_line({{"image", "a.png"}, {"bbox", {0, 0, 1, 1}}, {"expression", text}, {"note", 7}});
    scratch.write(
        "in.jsonl",
        rows + R"({"image": "a.png", "bbox": [0, 0, 1, 1], "expression": "Fat", "knowledge": ["Fat - its own"]})");
  }
  ~Knowledge() override { test_ended.set_value(); }

  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::string question = Json::parse(request.body)["messages"].back()["content"];
    questions.push_back(question);
    key = request.get_header_value("Authorization");
    response.status = statuses.empty() ? 200 : statuses.front();
    if (!statuses.empty()) statuses.pop_front();
    if (response.status == hang) test_ended.get_future().wait();
    const std::string content = "Sure!\n1. **" + question + "** - as seen.\nCut - off in mid";
    response.set_content(Json{{"choices", {{{"message", {{"content", content}}}, {"finish_reason", "length"}}}}}.dump(),
                         "application/json");
  }

  [[nodiscard]] Words fill(const Words& flags) const {
    return Words{"PATHVG_API_KEY=secret", "pathvg",         "knowledge",          "--input_jsonl",
                 scratch / "in.jsonl",    "--output_jsonl", scratch / "out.jsonl"} +
           flags;
  }
  [[nodiscard]] Words ask(const Words& flags = {}) const {
    return fill(Words{"--endpoint", server.address() + "/v1/"} + flags);
  }

  [[nodiscard]] Words written() const {
    Words knowledge;
    for (const Json& row : read_rows(scratch / "out.jsonl")) knowledge.push_back(row["knowledge"].dump());
    return knowledge;
  }

  Scratch scratch;
  std::deque<int> statuses;
  Words questions;
  std::string key;
  std::promise<void> test_ended;
  LocalServer server{[this](const auto& request, auto& response) { answer(request, response); }};
};

TEST_F(Knowledge, AsksOnlyWhatTheGlossaryLacksAndKeepsTheRest) {
  run_well(ask({"--glossary", scratch.write("g.txt", "Vessel - a tube")}));
  EXPECT_THAT(written(), ElementsAre(R"(["Gland - as seen."])", R"(["Vessel - a tube"])", R"(["Gland - as seen."])",
                                     R"(["Fat - its own"])"));
  EXPECT_EQ(read_rows(scratch / "out.jsonl")[0]["note"], 7);
  EXPECT_THAT(questions, ElementsAre("Gland"));
  EXPECT_EQ(key, "Bearer secret");
}

TEST_F(Knowledge, RetriesAfterErrorsAndTimeouts) {
  statuses = {429, hang};
  run_well(ask({"--timeout", "2"}));
  EXPECT_THAT(questions, ElementsAre("Gland", "Gland", "Gland", "Vessel"));
}

TEST_F(Knowledge, GoesOnFromItsCacheEvenIfTheLastLineIsCut) {
  statuses = {200, 503};
  EXPECT_EQ(run(ask({"--retries", "0"})).status, 1);
  EXPECT_FALSE(fs::exists(scratch / "out.jsonl"));
  scratch.write("out.jsonl.cache", read_file(scratch / "out.jsonl.cache") + "{\"request\": \"ab");
  run_well(ask());
  run_well(ask());
  EXPECT_THAT(questions, ElementsAre("Gland", "Vessel", "Vessel"));
}

TEST_F(Knowledge, ReadsAVersionOneCache) {
  fs::copy_file(source_path("tests/formats/v1/answers.cache"), scratch / "out.jsonl.cache");
  run_well(ask({"--llm", "tiny"}));
  EXPECT_EQ(written()[0], R"(["Gland - from the cache."])");
  EXPECT_THAT(questions, ElementsAre("Vessel"));
}

TEST_F(Knowledge, DoesNotRetryARefusal) {
  statuses = {401};
  EXPECT_THAT(refusal(ask()), HasSubstr("HTTP 401"));
  EXPECT_EQ(questions.size(), 1);
}

TEST_F(Knowledge, LearnsFromATrainingSplitButNoTestSplit) {
  const std::string row =
      R"({"image": "b.png", "bbox": [0, 0, 1, 1], "expression": "Glands", "knowledge": ["Glands - rings"]})";
  EXPECT_THAT(run_well(fill({"--learn_from", scratch.write("train.jsonl", row)})).out,
              HasSubstr("1 had knowledge, 2 gained it, 1 have none"));
  EXPECT_THAT(refusal(fill({"--learn_from", scratch.write("refpath_testA.jsonl", row)})), HasSubstr("test split"));
}

}  // namespace
}  // namespace pathvg
