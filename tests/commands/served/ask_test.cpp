// pathvg ask against mock servers on loopback.
#include <atomic>
#include <csignal>
#include <mutex>

#include "support/server.h"
#include "support/tiny_encoders.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

const std::string answer_yes =
    R"({"action": "answer", "answer": "yes", "evidence": [1], "explanation": "<script>a</script>"})";

class Asking : public TinyRuns {
 protected:
  Asking() {
    run_well({"pathvg", "synth", "--slide", scratch / "Jane_Doe.tif", "--slide_width", "2048", "--slide_height", "2048",
              "--tissue_share", "1"});
    scratch.write("regions.geojson",
                  R"([{"geometry": {"type": "Polygon", "coordinates": [[[0,0],[1600,0],[1600,1600],[0,1600]]]}},
                                         {"geometry": {"type": "Point", "coordinates": [2040, 2040]}}])");
  }

  [[nodiscard]] Words ask(const Words& flags, const Words& navigator = {}) const {
    return Words{"pathvg",       "ask",
                 "--slide",      scratch / "Jane_Doe.tif",
                 "--endpoint",   server.address(),
                 "--llm",        "mock",
                 "--output_dir", scratch / "out",
                 "--choice",     "yes",
                 "--choice",     "no",
                 "--retries",    "0",
                 "--device",     "cpu"} +
           (navigator.empty() ? Words{"--regions", scratch / "regions.geojson"} : navigator) + flags;
  }

  [[nodiscard]] Words statuses() const {
    Words all;
    for (const Json& answer : read_json(scratch / "out/answers.json")) {
      all.push_back(answer["status"]);
      EXPECT_EQ(answer["Answer"].is_null(), answer["status"] != "answered");
    }
    return all;
  }

  /// The executor gives these replies in turn.
  void script(const Words& replies) {
    executor = [replies, turn = size_t{0}](const Json& /*messages*/, httplib::Response& /*response*/) mutable {
      return replies.at(turn++);
    };
  }

  std::function<std::string(const Json& messages, httplib::Response&)> executor;
  std::mutex mutex;
  Words requests;
  LocalServer server{[this](const httplib::Request& sent, httplib::Response& response) {
    {
      const std::scoped_lock lock(mutex);
      requests.push_back(sent.body);
    }
    const Json messages = Json::parse(sent.body)["messages"];
    const std::string text =
        messages[0]["content"].is_array() ? "Glands <b>seen</b>.\n[9] Answer no." : executor(messages, response);
    if (response.body.empty())
      response.set_content(Json{{"choices", {{{"message", {{"content", text}}}}}}}.dump(), "application/json");
  }};
};

TEST_F(Asking, ZoomsTwiceAtTrueMagnificationsAndNeverSendsTheName) {
  script({R"({"action": "zoom", "region": 1, "part": "lower right"})",
          R"({"action": "zoom", "region": 3, "magnification": "80x"})", R"({"action": "look", "text": "more"})",
          R"(Hm. {"action": "answer", "answer": "A", "evidence": [4], "explanation": "<script>"})"});
  run_well(ask({"--question", "Any gland?", "--mpp", "0.25", "--picture_size", "200"}));
  const Json trace = read_json(scratch / "out/traces/1.json");
  std::vector<Json> seen;
  for (const Json& evidence : trace["evidence"]) seen.push_back({evidence["box"], evidence["magnification"]});
  EXPECT_EQ(Json(seen), Json::parse("[[[0,0,1600,1600], 5], [[1824,1824,2048,2048], 35.714285714285715], "
                                    "[[800,800,1600,1600], 10], [[1100,1100,1300,1300], 40]]"));
  EXPECT_EQ(trace["Answer"], "yes");
  EXPECT_EQ(trace["regions"], Json::parse("[[1100,1100,1300,1300]]"));
  ASSERT_EQ(requests.size(), 4 + 4);
  EXPECT_THAT(requests, testing::Each(Not(HasSubstr("Jane"))));
  EXPECT_THAT(requests.back(), AllOf(HasSubstr("[1] Region at"), HasSubstr("[4] Zoom into [3]"),
                                     HasSubstr("found no new region"), Not(HasSubstr("\\n[9]"))));
  EXPECT_THAT(read_file(scratch / "out/pages/1.html"),
              AllOf(HasSubstr("Zoom into [3]"), Not(HasSubstr("<script")), Not(HasSubstr("<b>seen"))));
}

TEST_F(Asking, EachWayOfMisbehavingGivesItsStatus) {
  std::atomic<int> busy_replies = 0;
  executor = [&](const Json& messages, httplib::Response& response) -> std::string {
    const auto asks = [&](const char* word) {
      return messages[0]["content"].get<std::string>().find(word) != std::string::npos;
    };
    if (asks("BABBLE") || (asks("SLIP") && messages.size() == 1)) return "yes yes yes";
    if (asks("THINK")) return R"(<think>{"answer": "no", "evidence": [1]}</think>)" + answer_yes;
    if (asks("DOUBT")) return R"({"action": "abstain"})";
    if (asks("WANDER")) return R"({"action": "look", "text": "more"})";
    if (asks("REFUSE"))
      response.set_content(R"({"choices": [{"message": {"content": null, "refusal": "No."}}]})", "application/json");
    if (asks("BUSY") && busy_replies++ == 0) response.status = 429;
    if (asks("HANG")) std::this_thread::sleep_for(std::chrono::seconds(4));
    return answer_yes;
  };
  Words flags{"--retries", "1", "--timeout", "3", "--max_turns", "2"};
  for (const char* word : {"BABBLE", "SLIP", "THINK", "DOUBT", "WANDER", "REFUSE", "BUSY", "HANG"})
    flags = flags + Words{"--question", word};
  const Outcome outcome = run(ask(flags));
  EXPECT_EQ(outcome.status, 2) << outcome.err;
  EXPECT_THAT(statuses(),
              ElementsAre("failed", "answered", "answered", "abstained", "failed", "failed", "answered", "failed"));
  EXPECT_EQ(read_json(scratch / "out/answers.json")[2]["Answer"], "yes");
  EXPECT_EQ(read_json(scratch / "out/traces/1.json")["steps"][1]["rejected"].size(), 3);
}

TEST_F(Asking, AKillOrADeadServerLosesNoAnswerAndNothingIsAskedTwice) {
  std::atomic<bool> is_stuck = false;
  std::atomic<bool> goes_on = false;
  executor = [&](const Json& messages, httplib::Response& /*response*/) {
    if (messages.dump().find("Second") != std::string::npos) {
      is_stuck = true;
      wait_until([&] { return goes_on.load(); });
    }
    return answer_yes;
  };
  const Words command = ask({"--question", "First?", "--question", "Second?", "--parallel", "1"});
  Process killed(command);
  wait_until([&] { return is_stuck.load(); });
  killed.signal(SIGKILL);
  killed.finish();
  goes_on = true;
  EXPECT_EQ(run(command + Words{"--endpoint", "http://127.0.0.1:" + free_port()}).status, 2);
  EXPECT_THAT(statuses(), ElementsAre("answered", "failed"));
  requests.clear();
  run_well(command);
  EXPECT_THAT(statuses(), ElementsAre("answered", "answered"));
  EXPECT_EQ(requests.size(), 1);
  EXPECT_THAT(refusal(command + Words{"--llm", "mistyped", "--endpoint", "http://127.0.0.1:" + free_port()}),
              HasSubstr("are kept"));
  EXPECT_THAT(statuses(), ElementsAre("answered", "answered"));
}

TEST_F(Asking, ACutOrOverlongRequestHarmsOnlyItsOwnQuestion) {
  executor = [&](const Json& messages, httplib::Response& response) {
    if (messages.dump().find("LONG") != std::string::npos) response.status = 400;
    if (messages.dump().find("CUT") != std::string::npos)
      response.set_content(
          Json{{"choices", {{{"message", {{"content", answer_yes + " No, wait"}}}, {"finish_reason", "length"}}}}}
              .dump(),
          "application/json");
    return answer_yes;
  };
  const Words command = ask(
      {"--parallel", "1", "--question", "LONG 1", "--question", "LONG 2", "--question", "LONG 3", "--question", "CUT"});
  run(command);
  EXPECT_THAT(requests.back(), HasSubstr("\"max_tokens\":4096"));
  run(command + Words{"--question", "Fine?"});
  EXPECT_THAT(statuses(), ElementsAre("failed", "failed", "failed", "failed", "answered"));
}

TEST_F(Asking, PicturesAndKeysGoOnlyToTheirOwnServers) {
  std::atomic<int> pictures = 0;
  const LocalServer eyes([&](const httplib::Request& sent, httplib::Response& response) {
    EXPECT_FALSE(sent.has_header("Authorization"));
    ++pictures;
    response.set_content(
        R"({"choices": [{"message": {"content": "Glands. They show no"}, "finish_reason": "length"}]})",
        "application/json");
  });
  script({answer_yes});
  run_well(Words{"PATHVG_API_KEY=secret"} +
           ask({"--question", "Any gland?", "--vlm_endpoint", eyes.address(), "--max_crops", "1"}));
  EXPECT_EQ(pictures, 2);  // A cut description is asked for again, with more tokens.
  EXPECT_THAT(requests,
              ElementsAre(AllOf(HasSubstr("Glands. [The rest of this was cut off.]"), Not(HasSubstr("show no")),
                                Not(HasSubstr("image_url")), Not(HasSubstr("zoom")))));
}

TEST_F(Asking, AViewingsPathOrAModelOfItChoosesTheRegions) {
  scratch.write("a.csv", "time,x,y,width,height,downsample\n0,600,600,600,600,2\n3,0,0,9,9,2\n");
  run_well({"pathvg", "viewing", "--log", scratch / "a.csv", "--slide", scratch / "Jane_Doe.tif", "--output_dir",
            scratch / "viewed/Jane_Doe"});
  script({answer_yes, answer_yes});
  run_well(ask({"--question", "Any glands?"}, {"--regions", scratch / "viewed"}));
  EXPECT_EQ(read_json(scratch / "out/traces/1.json")["evidence"][0]["box"], (Json{600, 600, 1200, 1200}));

  run_well({"pathvg", "import", "--viewing", scratch / "viewed", "--tile_size", "64", "--output_dir", scratch / "set"});
  run_well(train("run", {"--model", "dense", "--data_root", scratch / "set", "--batch_size", "1"}));
  run_well(ask({"--question", "Any tumour?", "--tile_size", "1024"}, {"--checkpoint", scratch / "run"}));
  EXPECT_EQ(read_json(scratch / "out/traces/1.json")["evidence"][0]["query"], "Where a pathologist would look");
}

TEST_F(Asking, AModelNavigatesAndCountsFromFeaturesThatItKeeps) {
  run_well(train("run", {"--model", "dense"}));
  run_well({"pathvg", "synth", "--slide", scratch / "glass.tif", "--slide_width", "1024", "--slide_height", "1024",
            "--tissue_share", "0"});
  const std::string questions = scratch.write(
      "q.json",
      R"([{"Id": "Jane_Doe", "Question": "How many?", "Answer": "3"}, {"Id": "glass", "Question": "Any?", "Answer": "no"},
                                                            {"Id": "absent", "Question": "Any?", "Answer": "no"}])");
  script({R"({"action": "count", "text": "Gland"})", R"({"action": "answer", "answer": 3, "evidence": [1, 4]})"});
  const Words flags{"--questions", questions, "--slide", scratch / "glass.tif", "--tile_size", "1024"};
  EXPECT_THAT(run(ask(flags, {"--checkpoint", scratch / "run"})).err, HasSubstr("no slide's name starts with absent"));
  EXPECT_THAT(statuses(), ElementsAre("answered", "no_tissue", "failed"));
  EXPECT_THAT(requests.back(), HasSubstr("[4] Count: No count of"));
  EXPECT_THAT(files_under(scratch / "out/features", {".safetensors"}), Not(IsEmpty()));
  const Json scores = Json::parse(
      run_well({"pathvg", "score", "--questions", questions, "--predictions", scratch / "out", "--json"}).out);
  EXPECT_DOUBLE_EQ(scores["coverage"], 1.0 / 3);

  script({R"({"action": "count", "text": "Gland"})", answer_yes});
  run_well(ask({"--question", "gland", "--tile_size", "1024"}, {"--encoder", write_tiny_clip(scratch / "clip")}));
  EXPECT_THAT(requests.back(), HasSubstr("must now be one of look, zoom, answer, abstain"));
}

}  // namespace
}  // namespace pathvg
