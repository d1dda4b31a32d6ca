#include <regex>

#include "apps/viewing/logs.h"
#include "base/core/digest.h"
#include "data/slide/slide_files.h"
#include "support/process.h"

namespace pathvg {
namespace {

using ViewerLogs = ViewingTest;

/// An overview, a held view, a pan elsewhere, and a peek. Its times suit a sampler that ticks every 250 ms.
const Looks one_viewing{{40'000, 30'000, 32, 1500}, {20'000, 15'000, 8, 1750}, {50'000, 40'000, 4, 750},
                        {50'500, 40'000, 4, 750},   {51'000, 40'500, 4, 750},  {51'000, 40'500, 1, 1250}};
const Words its_actions{"inspect [15200,11800,24800,18200] 5x 1.5 1.75",
                        "inspect [47600,38400,53400,42100] 10x 3.25 2.25",
                        "peek [50488,39988,51512,41012] 40x 5.5 1.25"};

std::string replaced(const std::string& text, const char* pattern, const char* with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

const std::string old_columns = "Timestamp\tX\tY\tWidth\tHeight\tCanvas width\tCanvas height";
const std::string new_columns = old_columns + "\tDownsample factor\tRotation";

std::string qupath_cells(int time, const Look& look) {
  return fmt::format("{}\t{}\t{}\t{}\t{}\t1200\t800", time, look.left(), look.top(), look.width(), look.height());
}

std::string old_qupath_log(const Looks& looks) {
  return log_of(looks, old_columns + "\tCursor X\tCursor Y\n", [](int time, const Look& look) {
    return qupath_cells(time, look) + (time == 0 ? "\t\t\n" : "\t12,5\t7,25\n");
  });
}

std::string qupath_log(const Looks& looks) {
  return log_of(looks, new_columns + "\tCursor X\tCursor Y\tActive tool\n", [](int time, const Look& look) {
    return qupath_cells(time + 17, look) + fmt::format("\t{}.0\t0.0\t12,5\t-1\tArrow (start)\n", look.downsample);
  });
}

std::string nuclei_log(const Looks& looks, const std::string& file = "/home/drwho/slides/demo.svs") {
  const std::string opening =
      "2031-12-31 23:59:50.000 *** Open slide *** filename: " + file +
      ", description: Aperio 80900x60100 [0,100 80000x60000] (256x256)\nA line of another kind\n";
  return log_of(looks, opening, [](int time, const Look& look) {
    const double second = 57 + time / 1000.0;
    return fmt::format("{}:{:06.3f} *** showImage *** [x1:{}, y1:{}, x2:{}, y2:{}], currentZoom: {}.00\n",
                       second < 60 ? "2031-12-31 23:59" : "2032-01-01 00:00", std::fmod(second, 60), look.left(),
                       look.top(), look.left() + look.width(), look.top() + look.height(), look.downsample);
  });
}

Json atlas_log(const Looks& looks, int schema = 5) {
  Json path = Json::array();
  std::ignore = log_of(looks, "", [&](int time, const Look& look) {
    const bool is_end =
        !path.empty() && &look == &looks.back() && path.back()[5] == 1000 * look.downsample && path.back()[1] == look.x;
    for (int tick = 0; tick < (is_end ? 1 : look.milliseconds); tick += 250)
      path.push_back({time + tick + 250, look.x, look.y, look.width(), look.height(), 1000 * look.downsample, -1, -1});
    return "";
  });
  for (Json& point : path) point.erase(point.begin() + std::array{5, 6, 8}.at(schema - 3), point.end());
  return {{"schema", fmt::format("atlas-focus-contribution/{}", schema)},
          {"slideKey", "sha256:" + sha256("file:/scans/demo%20one.svs")},
          {"sessionId", "a-session"},
          {"imageWidth", 80'000},
          {"imageHeight", 60'000},
          {"gridWidth", 1},
          {"path", path},
          {"baseMagnification", 40}};
}

TEST_F(ViewerLogs, TheExampleOfTheManualGivesItsTwoActions) {
  const Looks looks{{40'000, 30'000, 32, 400}, {20'000, 15'000, 8, 1500}, {20'400, 15'000, 8, 800},
                    {21'000, 15'200, 8, 800},  {21'800, 15'600, 8, 800},  {22'400, 15'800, 8, 300},
                    {22'400, 15'800, 1, 1200}, {22'400, 15'800, 16, 0}};
  EXPECT_THAT(actions_of(nuclei_log(looks)), ElementsAre("inspect [15200,11800,24800,18200] 5x 0.4 1.5",
                                                         "peek [21888,15288,22912,16312] 40x 4.6 1.2"));
}

TEST_F(ViewerLogs, OneViewingGivesTheSameActionsInEveryFormat) {
  const std::string by_corners =
      log_of(one_viewing, "Time (ms);X1;Y1;X2;Y2;Magnification\n", [](int time, const Look& look) {
        return fmt::format("{};{}.0;{};{};{};{}x\n", time, look.left(), look.top(), look.left() + look.width(),
                           look.top() + look.height(), 40.0 / look.downsample);
      });
  const std::string old_log = old_qupath_log(one_viewing);
  for (const std::string& log : {table_of(one_viewing), replaced(by_corners, "\\.", ","), qupath_log(one_viewing),
                                 replaced(qupath_log(one_viewing), "\\.", ","), old_log, replaced(old_log, "\t", ","),
                                 replaced(old_log, "\t", ":"), nuclei_log(one_viewing), atlas_log(one_viewing).dump(1),
                                 atlas_log(one_viewing, 4).dump()}) {
    EXPECT_EQ(actions_of(log), its_actions) << log;
    EXPECT_EQ(actions_of("\xEF\xBB\xBF\r\n" + replaced(log, "\n", "\r\n\r\n")), its_actions) << log;
  }
}

TEST_F(ViewerLogs, AZoomThatIsNotLoggedNeedsTheScreensWidth) {
  const std::string log = atlas_log(one_viewing, 3).dump();
  EXPECT_THAT(refusal_of(log), HasSubstr("--screen_width"));
  given.screen_width = 1200;
  EXPECT_EQ(actions_of(log), its_actions);
}

TEST_F(ViewerLogs, QuPathsExportWithoutLineBreaksIsSplitOnlyAfterAToolsName) {
  EXPECT_EQ(actions_of(replaced(qupath_log(one_viewing), "\n", "")), its_actions);
  EXPECT_THAT(refusal_of(replaced(qupath_log(one_viewing), "\t(Active tool|Arrow \\(start\\))\n", "")),
              HasSubstr("recordings/"));
}

TEST_F(ViewerLogs, ARotatedViewGivesTheBoxAroundItAtItsTruePower) {
  const auto turned = [&](const char* radians) {
    const std::string row = fmt::format("\t17000\t18000\t6000\t4000\t1200\t800\t5.0\t{}\n", radians);
    return actions_of(new_columns + "\n0" + row + "2000" + row);
  };
  EXPECT_THAT(turned("1.5707963267948966"), ElementsAre("inspect [18000,17000,22000,23000] 10x 0 2"));
  EXPECT_THAT(turned("1.0E-9"), ElementsAre("inspect [17000,18000,23000,22000] 10x 0 2"));
  // At 210 degrees, the box is 6000 cos 30 + 4000 sin 30 = 7196 wide, and 6464 high.
  const char* at_210_degrees = "inspect [16402,16768,23598,23232] 10x 0 2";
  EXPECT_THAT(turned("3.665191429188092"), ElementsAre(at_210_degrees));
  // The old format has only that box, whose width alone would give a downsample of 6, and so 5x.
  const std::string row = "\t16402\t16768\t7196\t6464\t1200\t800\n";
  EXPECT_THAT(actions_of(old_columns + "\n0" + row + "2000" + row), ElementsAre(at_210_degrees));
}

TEST_F(ViewerLogs, ALastLineThatIsCutAnywhereLosesAtMostTheViewBeforeIt) {
  for (const std::string& log :
       {qupath_log(one_viewing), old_qupath_log(one_viewing), table_of(one_viewing), nuclei_log(one_viewing)}) {
    const size_t last_line = log.rfind('\n', log.size() - 2) + 1;
    for (size_t length = last_line; length < log.size(); ++length) {
      const bool has_time = length > last_line + (log.starts_with("2031") ? 40 : 4);
      EXPECT_THAT(
          actions_of(log.substr(0, length)),
          testing::AnyOf(its_actions, has_time ? its_actions : Words(its_actions.begin(), its_actions.end() - 1)))
          << log.substr(last_line, length - last_line);
    }
  }
}

TEST_F(ViewerLogs, BadLogsAreRefusedWithThePlaceAndTheCause) {
  const std::string header = "time,x,y,width,height,downsample\n0,0,0,9,9,1\n";
  const std::string end = "9,0,0,9,9,1\n";
  EXPECT_THAT(refusal_of(header + "1,0,zero,9,9,1\n" + end), HasSubstr("a.log: line 3: its y must be a number"));
  EXPECT_THAT(refusal_of(header + "1,0,0,9\n" + end), HasSubstr("line 3: ends before its height"));
  EXPECT_THAT(refusal_of(header + "-1,0,0,9,9,1\n" + end), HasSubstr("order of time"));
  EXPECT_THAT(refusal_of(header + "1,5,0,0,9,9,1\n" + end), HasSubstr("decimal commas"));
  for (const char* row : {"1,\"15,200\",0,\"9,600\",640,8\n", "1,15.200,0,9.600,640,8\n"})
    EXPECT_THAT(refusal_of((header + row).append(end)), HasSubstr("thousands separators"));
  EXPECT_THAT(refusal_of(header + "1,0,0,9,9,0\n" + end), HasSubstr("zoom must be above 0"));
  EXPECT_THAT(refusal_of(header + "1,0,0,1e300,9,1\n" + end), HasSubstr("no view of a slide"));
  EXPECT_THAT(refusal_of(replaced(header, "time", "timestamp") + end), HasSubstr("time_ms"));
  EXPECT_THAT(refusal_of(new_columns + "\n"), HasSubstr("has no view"));
  EXPECT_THAT(refusal_of("Dear diary"), HasSubstr("is not a recording"));
  EXPECT_THAT(refusal_of(replaced(atlas_log(one_viewing).dump(), "/5", "/6")), HasSubstr("schema"));
  given.size = {8000, 6000};
  EXPECT_THAT(refusal_of(nuclei_log(one_viewing)), HasSubstr("was made on a slide of 80900x60100"));
  given = {};
  EXPECT_THAT(refusal_of(nuclei_log(one_viewing)), HasSubstr("--objective"));
  EXPECT_THAT(refusal_of(qupath_log(one_viewing)), HasSubstr("--slide_size"));
  given.mpp = 0.25;
  EXPECT_EQ(actions_of(nuclei_log(one_viewing)), its_actions);
}

TEST_F(ViewerLogs, ASamplersSilenceIsNoViewAndAClockMayBeSetBack) {
  Json log = atlas_log({{9000, 9000, 8, 500}, {40'000, 9000, 8, 1250}});
  for (size_t point = 2; point < log["path"].size(); ++point)
    log["path"][point][0] = log["path"][point][0].get<int>() + 600'000;
  EXPECT_THAT(actions_of(log.dump()), ElementsAre("inspect [35200,5800,44800,12200] 5x 600.5 1.25"));
  EXPECT_THAT(actions_of(replaced(nuclei_log(one_viewing), "2032-01-01 00", "2031-12-31 23")),
              ElementsAre("inspect [47600,38400,53400,42100] 10x 1.5 2.25", HasSubstr("40x 3.75 1.25")));
}

TEST_F(ViewerLogs, ReopeningASlideStartsANewViewing) {
  given.size = {};
  const auto slides = slides_in(scratch.write(
      "a.log", nuclei_log(one_viewing) + nuclei_log(one_viewing, R"(C:\scans\other.svs)") + nuclei_log(one_viewing)));
  ASSERT_EQ(slides.size(), 2);
  EXPECT_EQ(slides[1].name, "other");
  const std::vector<regions::Action> actions = viewing::find_actions(slides[0], rules);
  ASSERT_EQ(actions.size(), 6);
  EXPECT_EQ(actions[5].viewing, 2);
  EXPECT_EQ(actions[5].start, actions[2].start);
  EXPECT_EQ(actions[5].inside, 4);
}

TEST_F(ViewerLogs, TheNextSlideEndsAViewUnlessItComesMuchLater) {
  const auto table = [](const std::string& rest) {
    return "time,x,y,w,h,downsample,slide\n0,0,0,900,600,2,first\n" + rest;
  };
  const char* held = "inspect [0,0,900,600] 20x 0 3";
  EXPECT_THAT(actions_of(table("3,0,0,900,600,2,second\n5,0,0,9,9,2,second\n")), ElementsAre(held));
  EXPECT_THAT(actions_of(table("300,0,0,900,600,2,second\n305,0,0,9,9,2,second\n")), IsEmpty());
  // A line that is cut within the slide's name makes no slide of its own.
  EXPECT_THAT(actions_of(table("3,0,0,900,600,2,fir")), ElementsAre(held));
  EXPECT_EQ(slides_in(scratch / "a.log").size(), 1);
  EXPECT_THAT(actions_of("2031-03-04 09:15:10.000 *** showImage *** [x1:0, y1:0, x2:900, y2:600], currentZoom: 2.00\n"
                         "2031-03-04 09:15:13.000 *** Open slide *** filename: second.svs\n"),
              ElementsAre(held));
}

TEST_F(ViewerLogs, AProjectNamesItsSlidesAndCheckpointsCountOnce) {
  const auto entry = [](int id, const char* uri) {
    const Json metadata = {{"width", 80'000}, {"height", 60'000}, {"magnification", 40.0}};
    return Json{{"entryID", id}, {"serverBuilder", {{"builderType", "uri"}, {"uri", uri}, {"metadata", metadata}}}};
  };
  Json images = {entry(1, "file:/scans/demo%20one.svs"), entry(2, "file:/C:/scans/two.svs"),
                 entry(3, "file:/three.svs")};
  images[2]["serverBuilder"] = {{"builderType", "rotated"}, {"builder", images[2]["serverBuilder"]}};
  const std::string project = scratch.write("p/project.qpproj", Json{{"images", images}}.dump());
  for (const char* file : {"1/recordings/Recording.tsv", "1/recordings/Recording (1).tsv", "2/recordings/Dr Who.tsv"})
    scratch.write(std::string("p/data/") + file, qupath_log(one_viewing));
  scratch.write("p/data/1/summary.json", "{}");
  scratch.write("p/cells.csv", "x,y,area\n1,2,3\n");
  Json log = atlas_log(one_viewing);
  scratch.write("p/atlas-focus/focus-blinded__a.json", log.dump());
  log["path"].erase(log["path"].size() - 1);
  scratch.write("p/atlas-focus/session-a.partial.json", log.dump());
  scratch.write("p/atlas-focus/map.json", R"({"user": "drwho", "gridWidth": 1, "grid": [1]})");
  const std::string archive = scratch / "p/atlas-focus_20311231.zip";
  run_well({"cmake", "-E", "chdir", scratch / "p", "cmake", "-E", "tar", "cf", archive, "--format=zip", "atlas-focus"});

  given = {};
  const auto slides = slides_in(project);
  ASSERT_EQ(slides.size(), 2);
  EXPECT_EQ(slides[0].name, "demo one");
  EXPECT_EQ(slides[0].viewings.size(), 3);
  EXPECT_EQ(actions_in(scratch / "p", 1), its_actions);
  EXPECT_EQ(actions_in(scratch / "p/data/2/recordings/Dr Who.tsv"), its_actions);
  EXPECT_EQ(actions_in(archive), its_actions);
  scratch.write("p/data/3/recordings/Recording.tsv", qupath_log(one_viewing));
  EXPECT_THAT(refusal([&] { std::ignore = slides_in(project); }), HasSubstr("\"rotated\""));
}

TEST_F(ViewerLogs, QuPathsCoordinatesStartAtTheSlidesBoundsAndATablesDoNot) {
  write_offset_slide(scratch / "a.scn");
  given = {.slides = {{scratch / "a.scn", "a"}}};
  const auto held = [&](const std::string& header, const std::string& view) {
    return actions_of(header + "\n0" + view + "2000" + view);
  };
  const char* expected = "inspect [300,750,450,850] 10x 0 2";
  EXPECT_THAT(held(old_columns, "\t-50\t50\t200\t100\t100\t50\n"), ElementsAre(expected));
  EXPECT_THAT(held("time_ms,x,y,w,h,downsample", ",250,750,200,100,2\n"), ElementsAre(expected));
  run_well(
      {"pathvg", "viewing", "--log", scratch / "a.log", "--slide", scratch / "a.scn", "--output_dir", scratch / "out"});
  EXPECT_EQ(read_json(scratch / "out/actions.geojson")["features"][0]["geometry"]["coordinates"][0][0], (Json{0, 50}));
}

TEST_F(ViewerLogs, NoNameOrKeystrokeIsCopied) {
  Json atlas = atlas_log(one_viewing);
  atlas.update({{"user", "drwho"}, {"sessionId", "drwho"}, {"annotations", {{"name", "drwho"}}}});
  for (const std::string& log :
       {atlas.dump(), replaced(qupath_log(one_viewing), "Arrow", "drwho"),
        nuclei_log(one_viewing, "/home/drwho/drwho.svs") + "2032-01-01 00:01:00.000 *** key *** drwho\n"}) {
    const Outcome outcome = run_well({"pathvg", "viewing", "--log", scratch.write("drwho.txt", log), "--slide_size",
                                      "80000X60000", "--objective", "40", "--output_dir", scratch / "out", "--json"});
    EXPECT_THAT(outcome.out, Not(HasSubstr("drwho")));
    EXPECT_THAT(names_in(scratch / "out"),
                ElementsAre(".pathvg-files", "actions.geojson", "actions.json", "report.html"));
    for (const std::string& name : names_in(scratch / "out"))
      EXPECT_THAT(read_file(scratch / ("out/" + name)), Not(HasSubstr("drwho")));
    EXPECT_EQ(read_json(scratch / "out/actions.json")["actions"].size(), 3);
  }
}

TEST_F(ViewerLogs, LogsFindTheirSlidesByNameAndABadOneStopsNoOther) {
  for (const char* name : {"a", "b"}) {
    run_well({"pathvg", "synth", "--slide", scratch / fmt::format("slides/{}.tif", name), "--slide_width", "1",
              "--slide_height", "1"});
    scratch.write(fmt::format("logs/{}.csv", name), table_of({{500, 500, 1, name[0]}}));
  }
  scratch.write("logs/broken.csv", "time,x,y\n1,2,3\n");
  const Words command{"pathvg",  "viewing",          "--log",        scratch / "logs",
                      "--slide", scratch / "slides", "--output_dir", scratch / "out"};
  EXPECT_THAT(refusal(command), HasSubstr("broken.csv"));
  EXPECT_EQ(read_json(scratch / "out/b/actions.json")["actions"][0]["seconds"], 0.098);
  EXPECT_EQ(read_json(scratch / "out/b/actions.json")["slide"], "../../slides/b.tif");
  // A later run with one slide keeps the layout, and the other's line in the list.
  for (const char* name : {"logs/broken.csv", "logs/b.csv"}) fs::remove(scratch / name);
  run_well(command);
  EXPECT_THAT(names_in(scratch / "out"), ElementsAre(".pathvg-files", "a", "b", "viewings.html"));
  EXPECT_THAT(read_file(scratch / "out/viewings.html"), AllOf(HasSubstr(">a</a>"), HasSubstr(">b</a>")));
}

TEST_F(ViewerLogs, TwoReadersInOneTableAreTwoViewings) {
  const std::string log = scratch.write("a.csv",
                                        "reader,time,x,y,width,height,downsample\nA,0,0,0,1200,800,1\nB,1,9000,0,1200,"
                                        "800,1\nA,2,0,0,1200,800,1\nB,4,9000,0,1200,800,1\n");
  EXPECT_THAT(actions_in(log),
              AllOf(testing::Contains(testing::EndsWith(" 0 2")), testing::Contains(testing::EndsWith(" 0 3"))));
}

TEST_F(ViewerLogs, TimesMayBeThoseOfAClock) {
  const auto with_times = [&](const char* first, const char* last) {
    return actions_of(
        fmt::format("A title\ntime;x;y;w;h;downsample\n{};0;0;4800;3200;4\n{};0;0;4800;3200;4\n", first, last));
  };
  const Words expected = with_times("0", "2,5");
  ASSERT_EQ(expected.size(), 1);
  EXPECT_EQ(with_times("11:59:59 AM", "12:00:01.5 PM"), expected);
  EXPECT_EQ(with_times("2031-12-31T23:59:59Z", "2032-01-01T01:00:01.500+01:00"), expected);
}

TEST_F(ViewerLogs, OneSlideDoesNotTakeTheLogsOfOthers) {
  for (int seed = 0; const char* slide : {"slides/a.tif", "other/a.tif", "other/b.tif"})
    run_well({"pathvg", "synth", "--slide", scratch / slide, "--slide_width", "1", "--slide_height", "1",
              "--tissue_share", "1", "--seed", std::to_string(seed++)});
  const std::string log = table_of({{500, 500, 1, 2000}});
  for (const char* name : {"logs/a.csv", "logs/b.csv"}) scratch.write(name, log);
  scratch.write("logs/c.csv", "when,left,top\n");
  const auto viewing = [&](const char* logs, const Words& flags) {
    fs::remove_all(scratch / "out");
    return Words{"pathvg", "viewing", "--log", scratch / logs, "--output_dir", scratch / "out", "--json"} + flags;
  };
  const Words one_slide{"--slide", scratch / "slides/a.tif"};
  const Outcome outcome = run_well(viewing("logs", one_slide));
  EXPECT_EQ(Json::parse(outcome.out)["slides"][0]["viewings"], 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("b.csv"), HasSubstr("c.csv")));
  run_well(viewing("logs/b.csv", one_slide));
  EXPECT_THAT(refusal(viewing("logs/b.csv", {"--slide", scratch / "slides"})), HasSubstr("none of these slides"));

  const auto of_slide = [&](const std::string& slide) {
    return replaced(replaced(log, "\n", ("," + slide + "\n").c_str()), "downsample,.*", "downsample,slide");
  };
  scratch.write("named/1.csv", of_slide("../other/b.tif"));
  EXPECT_THAT(refusal(viewing("named", one_slide)), HasSubstr("another slide"));
  scratch.write("named/1.csv", of_slide("../other/a.tif"));
  EXPECT_THAT(refusal(viewing("named/1.csv", one_slide)), HasSubstr("another slide"));
  scratch.write("named/2.csv", of_slide("../slides/a.tif"));
  run_well(viewing("named", {}));
  EXPECT_THAT(names_in(scratch / "out"), ElementsAre(".pathvg-files", "other_a.tif", "slides_a.tif", "viewings.html"));
}

}  // namespace
}  // namespace pathvg
