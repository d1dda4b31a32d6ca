// From a viewing to drafts, decisions, rows and conversations, through the programs. tests/browser drives the page.
#include <fmt/format.h>

#include <csignal>
#include <regex>

#include "commands/served/review_server.h"
#include "support/server.h"

namespace pathvg {
namespace {

class Reviewing : public testing::Test {
 protected:
  /// Three inspects of 600 by 400 pixels at 10x, held for 4, 2 and 3 seconds, and a peek into the first.
  Reviewing() {
    run_well({"pathvg", "synth", "--slide", slide, "--slide_width", "5120", "--slide_height", "3072", "--tissue_share",
              "0.7", "--density", "0.1"});
    scratch.write(
        "a.csv",
        "time,x,y,width,height,downsample\n0,1200,1200,600,400,2\n4,1250,1300,300,200,1\n4.5,4400,100,600,400,2\n"
        "6.5,3300,2400,600,400,2\n9.5,0,0,600,400,2\n");
    run_well(viewing());
  }

  [[nodiscard]] Words viewing() const {
    return {"pathvg", "viewing",      "--log", scratch / "a.csv", "--slide",
            slide,    "--output_dir", out,     "--peek_size",     "200"};
  }

  /// A search's folder with hits of these scores, each 100 pixels wide, at these places along one line.
  [[nodiscard]] std::string write_hits(const std::vector<std::pair<int, double>>& hits,
                                       const std::string& folder = "found", const std::string& on_slide = "") const {
    Json regions = Json::array();
    for (const auto& [x, score] : hits)
      regions.push_back({{"box", {x, 1500.5, x + 100, 1600}}, {"score", score}, {"text", "Gland"}});
    const Json record = {{"version", 1},
                         {"slide", on_slide.empty() ? slide : on_slide},
                         {"size", {5120, 3072}},
                         {"bounds", {0, 0, 5120, 3072}},
                         {"tissue_mm2", 1},
                         {"complete", true},
                         {"texts", {{"Gland", "found"}}},
                         {"regions", regions}};
    scratch.write(folder + "/regions.json", record.dump());
    return scratch / folder;
  }

  /// Imports into a new set, unless the flags have --add. Returns each text with its box on the slide, or with "absent"
  /// for a negative row.
  [[nodiscard]] std::set<std::string> imported(const Words& flags) const {
    if (std::ranges::count(flags, "--add") == 0) fs::remove_all(scratch / "set");
    run_well(Words{"pathvg", "import", "--output_dir", scratch / "set"} + flags);
    std::set<std::string> facts;
    for (const Json& row : read_rows(scratch / "set/train.jsonl")) {
      const std::string image = row["image"];
      std::smatch tile;
      EXPECT_TRUE(std::regex_search(image, tile, std::regex(R"(_x(\d+)_y(\d+)_w(\d+))")));
      const double scale = std::stod(tile[3]) / row["width"].get<double>();
      std::string fact = row["expression"][0].get<std::string>() + (row["bbox"].is_null() ? " absent" : "");
      for (size_t i = 0; i < row["bbox"].size(); ++i)
        fact += fmt::format(" {:.0f}", std::stod(tile[1 + i % 2]) + scale * row["bbox"][i].get<double>() + 0.01);
      facts.insert(fact);
    }
    return facts;
  }

  Scratch scratch;
  std::string slide = scratch / "Jane_Doe.tif";
  std::string out = scratch / "out";
  const std::string looked_at = "Where a pathologist would look";
};

using std::string_literals::operator""s;
using testing::UnorderedElementsAre;

TEST_F(Reviewing, OnlyThePageItselfIsAnswered) {
  scratch.write("secret.jpg", "secret");
  scratch.write("out/notes.jpg", "secret");
  const ReviewServer server({out});
  const std::string own_host = fmt::format("localhost:{}", server.port);
  const Json decision = {{"verdict", "accepted"}, {"box", {1, 1, 9, 9}}};
  for (const std::string path : {"/", "/review.js", "/resume", "/regions/1", "/regions/1/region.jpg"}) {
    const Json body = path == "/regions/1" ? decision : Json();
    for (const std::string& wrong : Words{"", "?token=", "?token=" + std::string(32, '0'), server.token + "0"})
      EXPECT_EQ(server.send(path + wrong, {}, body).status, 403) << path << wrong;
    for (const auto& header : httplib::Headers{{"Origin", "http://other.invalid"},
                                               {"Origin", "null"},
                                               {"Origin", "http://127.0.0.1:1"},
                                               {"Host", fmt::format("other.invalid:{}", server.port)}})
      EXPECT_EQ(server.send(path + server.token, {header}, body).status, 403) << path << header.second;
    EXPECT_EQ(server.send(path + server.token, {{"Host", own_host}, {"Origin", "http://" + own_host}}).status, 200)
        << path;
  }
  for (const std::string& path :
       Words{"/../secret.jpg", "/%2e%2e/secret.jpg", "/regions/1/../../../secret.jpg", scratch / "secret.jpg",
             "/notes.jpg", "/actions.json", "/regions/1/..%2f..%2fsecret.jpg"})
    EXPECT_EQ(server.send(path + server.token).status, 404) << path;
  EXPECT_THAT(server.send("/" + server.token).get_header_value("Content-Security-Policy"),
              HasSubstr("default-src 'none'"));

  for (const Json& fault : {Json{{"box", {1, 1, 9000, 9}}}, Json{{"box", {9, 9, 1, 1}}}, Json{{"verdict", "maybe"}},
                            Json{{"text", 5}}, Json{{"text", std::string(10'001, 'a')}}}) {
    Json bad = decision;
    bad.update(fault);
    EXPECT_EQ(server.send("/regions/1" + server.token, {}, bad).status, 400) << fault;
  }
  for (const char* path : {"/regions/0", "/regions/5", "/undo"})
    EXPECT_EQ(server.send(path + server.token, {}, decision).status, 400);
  EXPECT_FALSE(fs::exists(out + "/review.jsonl"));
  EXPECT_THAT(refusal({"pathvg", "review", out}), HasSubstr("another pathvg review"));
  EXPECT_THAT(refusal({"pathvg", "review", write_hits({{500, 0.5}}), "--port", std::to_string(server.port)}),
              HasSubstr("cannot listen"));
}

TEST_F(Reviewing, DecisionsOutlastAKillATornLineAndAnotherRun) {
  {
    ReviewServer server({out});
    EXPECT_EQ(server.ask("/resume")["proposal"]["kind"], "peek");
    server.decide(1, "rejected");
    server.decide(2, "accepted", {{"text", " Two\nlines "}});
    EXPECT_EQ(server.decide(2, "rejected")["number"], 3);
    server.process.signal(SIGKILL);
    server.process.finish();
  }
  std::ofstream(out + "/review.jsonl", std::ios::app) << R"({"version":1,"slide":"cut sh)";
  // With these rules the two decided regions are no longer proposed.
  run_well(viewing() + Words{"--hold_seconds", "2.5", "--peek_downsample", "0"});
  ReviewServer server({out});
  EXPECT_EQ(server.ask("/resume")["progress"], (Json{{"regions", 4}, {"accepted", 0}, {"rejected", 2}}));
  const Json undone = server.ask("/undo", Json::object());
  EXPECT_EQ(undone["verdict"], "accepted");
  EXPECT_EQ(undone["edits"]["text"], "Two lines");
  EXPECT_EQ(undone["edits"]["seconds"], 1.5);
  server.process.signal(SIGINT);
  EXPECT_EQ(server.process.finish().status, 0);
  EXPECT_THAT(imported({"--review", out}), ElementsAre("Two lines 4400 100 5000 500"));
}

TEST_F(Reviewing, HitsComeLowestScoreFirstAndOnlyWhatWasDecidedIsKnown) {
  const std::string found = write_hits({{300, 0.9}, {420, 0.4}, {2000, 0.6}, {4000, 0.5}});
  const ReviewServer server({found});
  EXPECT_THAT(refusal({"pathvg", "import", "--review", found, "--output_dir", scratch / "set"}),
              HasSubstr("no decision yet"));
  EXPECT_EQ(server.ask("/resume")["proposal"]["score"], 0.4);
  server.decide(1, "rejected");
  server.decide(2, "accepted", {{"box", {4010, 1510, 4090, 1590}}, {"text", "Vessel"}});
  EXPECT_THAT(imported({"--review", found}), testing::Contains("Vessel 4010 1510 4090 1590"));
  for (const Json& row : read_rows(scratch / "set/train.jsonl")) {
    EXPECT_EQ(row["unknown_boxes"], (Json{{0, 0, 1024, 1024}}));
    EXPECT_FALSE(row.contains("exhaustive"));
    if (row["bbox"].is_null()) {
      EXPECT_EQ(row["rejected_boxes"].size(), 1);
    }
  }

  server.decide(3, "rejected", {{"text", "Typed before rejecting"}});
  EXPECT_THAT(imported({"--slide", slide, "--annotations", found}),
              UnorderedElementsAre("Vessel 4010 1510 4090 1590", "Gland absent"));
  EXPECT_THAT(imported({"--review", found, "--reviewed"}),
              UnorderedElementsAre("Vessel 4010 1510 4090 1590", "Gland absent", "Gland 300 1501 400 1600"));

  // A change of mind replaces the row of the earlier round.
  server.decide(2, "accepted", {{"text", "Necrosis"}});
  run_well({"pathvg", "import", "--review", found, "--add", "--output_dir", scratch / "set"});
  EXPECT_THAT(read_file(scratch / "set/train.jsonl"),
              AllOf(HasSubstr("Necrosis"), Not(HasSubstr(R"("expression":["Vessel"])"))));
}

TEST_F(Reviewing, AHitWhoseTextWasEditedIsNoRejectionAlsoBesideAGeoJsonFile) {
  const std::string found = write_hits({{300, 0.4}, {4000, 0.9}});
  scratch.write("found/regions.geojson", R"([{"properties": {"name": "Gland"}, "geometry": {"type": "Polygon",
      "coordinates": [[[4000, 1500], [4100, 1500], [4100, 1600], [4000, 1600]]]}}])");
  ReviewServer({found}).decide(1, "accepted", {{"text", "Small gland"}});
  EXPECT_THAT(imported({"--review", found}),
              UnorderedElementsAre("Small gland 300 1501 400 1600", "Gland 4000 1500 4100 1600"));
}

TEST_F(Reviewing, OfACohortOnlySlidesWithADecisionAreImportedAndTheirNamesStay) {
  fs::create_directory(scratch / "other");
  run_well({"pathvg", "synth", "--slide", scratch / "other/Jane_Doe.tif", "--slide_width", "5120", "--slide_height",
            "3072", "--seed", "1"});
  const std::string first = write_hits({{300, 0.4}, {2000, 0.9}}, "cohort/a");
  std::ignore = write_hits({{4000, 0.4}}, "cohort/b", scratch / "other/Jane_Doe.tif");
  const std::string cohort = scratch / "cohort";
  {
    const ReviewServer of_one({first});
    EXPECT_THAT(refusal({"pathvg", "review", cohort}), HasSubstr("another pathvg review"));
  }
  const ReviewServer server({cohort});
  EXPECT_THAT(refusal({"pathvg", "review", first}), HasSubstr("another pathvg review"));
  server.decide(1, "accepted");
  EXPECT_THAT(imported({"--review", cohort, "--reviewed"}),
              UnorderedElementsAre("Gland 300 1501 400 1600", "Gland 2000 1501 2100 1600"));
  server.decide(3, "accepted");
  run_well({"pathvg", "import", "--review", cohort, "--add", "--output_dir", scratch / "set"});
  std::set<std::string> groups;
  for (const fs::path& split : files_in(scratch / "set", {".jsonl"})) {
    for (const Json& row : read_rows(split)) groups.insert(row["group"]);
  }
  EXPECT_EQ(groups.size(), 2);
  // A review in some subfolder does not take the place of the annotations that were asked for.
  fs::copy_file(scratch / "Jane_Doe.geojson", scratch / "cohort/Jane_Doe.geojson");
  EXPECT_EQ(imported({"--slide", slide, "--annotations", cohort}), imported({"--slide", slide}));
}

TEST_F(Reviewing, NoRowSaysThatNobodyWouldLookAtAnAcceptedRegion) {
  const ReviewServer server({out});
  // The peek lies within the inspect, so every tile of it touches that.
  server.decide(1, "rejected");
  server.decide(4, "accepted", {{"text", "Gland"}});
  EXPECT_THAT(imported({"--review", out}), ElementsAre("Gland 1200 1200 1800 1600"));
  server.decide(1, "accepted");
  server.decide(4, "rejected");
  EXPECT_THAT(imported({"--viewing", out}), AllOf(testing::Contains(looked_at + " 1300 1300 1500 1500"),
                                                  Not(testing::Contains(looked_at + " 1200 1200 1800 1600"))));
}

TEST_F(Reviewing, ALaterRoundCorrectsThePlacesThatWereLookedAt) {
  const ReviewServer server({out});
  for (const char* source : {"--review", "--viewing"}) {
    std::ignore = imported({"--viewing", out});
    server.decide(2, "accepted", {{"box", {4400, 100, 4600, 300}}});
    server.decide(3, "rejected");
    server.decide(4, "accepted", {{"text", "Gland"}});
    EXPECT_THAT(imported({source, out, "--add"}),
                AllOf(testing::IsSupersetOf({looked_at + " 4400 100 4600 300", looked_at + " 1200 1200 1800 1600"}),
                      Not(testing::Contains(looked_at + " 4400 100 5000 500")),
                      Not(testing::Contains(looked_at + " 3300 2400 3900 2800"))))
        << source;
    for (int step = 0; step < 3; ++step) server.ask("/undo", Json::object());
  }
}

TEST_F(Reviewing, AnUnreviewedViewingGivesWideTilesOfWhereToLook) {
  EXPECT_THAT(imported({"--viewing", out}),
              testing::IsSupersetOf({looked_at + " 1200 1200 1800 1600", looked_at + " 4400 100 5000 500",
                                     looked_at + " 3300 2400 3900 2800", looked_at + " absent"}));
  for (const Json& row : read_rows(scratch / "set/train.jsonl")) {
    EXPECT_THAT(row["image"].get<std::string>(), HasSubstr("_w1800"));
    EXPECT_FALSE(row.contains("exhaustive"));
  }
  EXPECT_THAT(imported({"--viewing", out}), Not(testing::Contains(looked_at + " 1300 1300 1500 1500")));
  EXPECT_THAT(run({"pathvg", "import", "--slide", slide, "--annotations", out, "--output_dir", scratch / "b"}).err,
              HasSubstr("--viewing"));
}

TEST_F(Reviewing, AMovedSlideIsNamedAgainAndAnotherIsRefused) {
  ReviewServer({out}).decide(4, "accepted", {{"text", "Gland"}});
  fs::rename(slide, scratch / "moved.tif");
  EXPECT_THAT(refusal({"pathvg", "review", out}), HasSubstr("--slide"));
  EXPECT_THAT(imported({"--review", out, "--slide", scratch / "moved.tif"}), ElementsAre("Gland 1200 1200 1800 1600"));
  fs::remove(scratch / "Jane_Doe.geojson");
  run_well({"pathvg", "synth", "--slide", slide, "--slide_width", "1", "--slide_height", "1"});
  EXPECT_THAT(refusal({"pathvg", "review", out}), HasSubstr("a slide of 5120x3072 pixels"));
  const std::string edited = std::regex_replace(read_file(out + "/review.jsonl"), std::regex("accepted"), "fine");
  for (const auto& [contents, cause] : {std::pair<std::string, std::string>{"My notes\n", "was not written by pathvg"},
                                        {"{\"version\": 3}\n", "version"},
                                        {edited, "line 1: a verdict is"}}) {
    scratch.write("out/review.jsonl", contents);
    EXPECT_THAT(refusal({"pathvg", "review", out, "--slide", scratch / "moved.tif"}), HasSubstr(cause));
  }
}

TEST_F(Reviewing, DraftsAreMarkedAsGeneratedAllTheWayIntoAConversation) {
  std::atomic<int> requests = 0;
  const LocalServer model([&](const httplib::Request& request, httplib::Response& response) {
    ++requests;
    EXPECT_THAT(request.body, AllOf(HasSubstr("data:image/jpeg"), Not(HasSubstr("Jane_Doe"))));
    EXPECT_EQ(request.body.find("data:image"), request.body.rfind("data:image"));
    const auto has = [&](const char* words) { return request.body.find(words) != std::string::npos; };
    const char* text = has("overall impression") ? "Stroma." : has("green box") ? "It is dark." : "<script>A\ngland";
    response.set_content(Json{{"choices", {{{"message", {{"content", text}}}}}}}.dump(), "application/json");
  });
  for (int run = 0; run < 2; ++run)
    run_well(viewing() + Words{"--endpoint", model.address(), "--llm", "mock", "--max_drafts", "3"});
  EXPECT_EQ(requests, 7);
  const Json actions = read_json(out + "/actions.json")["actions"];
  EXPECT_EQ(actions[0]["draft"],
            (Json{{"text", "<script>A gland"}, {"reason", "It is dark."}, {"generated_by", "mock"}}));
  EXPECT_FALSE(actions[1].contains("draft"));
  EXPECT_THAT(read_file(out + "/report.html"),
              AllOf(HasSubstr("Generated:</i> &#60;script"), Not(HasSubstr("<script"))));

  EXPECT_THAT(refusal({"pathvg", "import", "--review", out, "--reviewed", "--output_dir", scratch / "set"}),
              HasSubstr("no decision yet"));
  const ReviewServer server({out});
  server.decide(4, "accepted");
  EXPECT_THAT(imported({"--review", out, "--reviewed"}),
              testing::IsSupersetOf({"<script>A gland 1200 1200 1800 1600"s, looked_at + " 4400 100 5000 500"}));
  run_well({"pathvg", "export", "--review", out, "--output", scratch / "cases"});
  const Json review = read_json(scratch / "cases/Jane_Doe/review.json");
  EXPECT_EQ(review["regions"][0]["generated"], (Json{"text", "reason"}));
  EXPECT_EQ(review["impression"], (Json{{"text", "Stroma."}, {"generated_by", "mock"}}));
}

TEST_F(Reviewing, AcceptedRegionsBecomeAConversationUntilTheyAreWithdrawn) {
  const Words export_cases{"pathvg", "export", "--review", out, "--output", scratch / "cases"};
  EXPECT_THAT(refusal(export_cases), HasSubstr("no accepted region"));
  const ReviewServer server({out});
  server.decide(2, "accepted", {{"text", "Glass"}, {"reason", "A smudge."}, {"box", {4700, 0, 5120, 400}}});
  server.decide(3, "rejected");
  server.decide(4, "accepted", {{"text", "A gland"}, {"reason", "It is dark."}});
  server.ask("/regions/4/impression", "Benign.");
  run_well(export_cases);
  const fs::path folder = scratch / "cases/Jane_Doe";
  EXPECT_THAT(names_in(folder),
              ElementsAre(".pathvg-files", "box_1.jpeg", "box_2.jpeg", "conversation.json", "cyto_box_1.jpeg",
                          "review.json", "thumbnail.jpeg", "thumbnail_with_box_1.jpeg", "thumbnail_with_box_2.jpeg",
                          "thumbnail_with_boxes.jpeg"));
  Words messages;
  for (const Json& message : read_json(folder / "conversation.json")) {
    messages.push_back(message["role"].get<std::string>() + ":");
    for (const Json& part : message["content"])
      messages.back() += " " + part[part["type"].get<std::string>()].get<std::string>();
  }
  EXPECT_THAT(messages,
              ElementsAre(testing::MatchesRegex("user: .* thumbnail.jpeg"), "assistant: Benign.", HasSubstr("user: "),
                          "assistant: It is dark. I want to zoom into [1200, 1200, 1800, 1600].\n"
                          "A smudge. I want to zoom into [4700, 0, 5120, 400].",
                          "system: ROI 1 box_1.jpeg cyto_box_1.jpeg", "assistant: A gland", "system: ROI 2 box_2.jpeg",
                          "assistant: Glass"));
  EXPECT_THAT(read_file(folder / "review.json"), Not(HasSubstr("generated")));

  scratch.write("cases/Jane_Doe/notes.txt", "Mine");
  for (const int number : {2, 4}) server.decide(number, "rejected");
  EXPECT_THAT(run(export_cases).err, HasSubstr("its conversation is deleted"));
  EXPECT_THAT(names_in(folder), ElementsAre(".pathvg-files", "notes.txt"));
}

TEST_F(Reviewing, ADecisionOfVersion2FindsItsRegionByIdAlone) {
  // The decision's copy of the region has another box than the record, so nothing but the id ties them.
  EXPECT_THAT(imported({"--review", source_path("tests/formats/review-v2"), "--tile_size", "64", "--reviewed",
                        "--slide", source_path("tests/formats/v1/images/train_00000.jpg")}),
              UnorderedElementsAre("Gland 14 3 20 9", "Vessel 30 30 44 48", "Gland 52 15 61 25"));
}

TEST_F(Reviewing, Version1Opens) {
  EXPECT_THAT(imported({"--review", source_path("tests/formats/review-v1"), "--tile_size", "32"}),
              UnorderedElementsAre("Gland 2 4 20 22", "Stroma absent"));
  run_well({"pathvg", "export", "--review", source_path("tests/formats/review-v1"), "--output", scratch / "cases"});
  EXPECT_EQ(read_json(scratch / "cases/train_00000/review.json")["impression"], (Json{{"text", "Benign"}}));
}

}  // namespace
}  // namespace pathvg
