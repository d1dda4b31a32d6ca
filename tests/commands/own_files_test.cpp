// One rule for all commands: none replaces a file that it did not write, that has been changed, or that it reads.
#include <map>
#include <sstream>

#include "support/tiny_encoders.h"
#include "support/tiny_runs.h"

namespace pathvg {
namespace {

struct Writer {
  const char* name;
  const char* command;     ///< Its words, in which @ stands for the scratch folder and % for the output folder.
  const char* main_file;   ///< A file that it writes.
  const char* input_flag;  ///< A flag that names an input, and that input.
  const char* input;
  bool may_repeat = true;  ///< Whether running it again succeeds. The others refuse an existing result.
};

constexpr std::array<Writer, 17> writers{{
    {"train", "pathvg train --config @run/config.json --output_dir %", "report.html", "--config", "run/config.json"},
    {"eval", "pathvg eval --checkpoint @run --device cpu --test_split testA --output_dir %", "predictions_testA.jsonl",
     "--test_split", "data/testA.jsonl"},
    {"predict",
     "pathvg predict --checkpoint @run --device cpu --queries @data/testA.jsonl --data_root @data --output_dir %",
     "predictions.jsonl", "--queries", "data/testA.jsonl"},
    {"search",
     "pathvg search --checkpoint @run --device cpu --slide @a.jpg --tile_size 64 --text Gland --min_score 0 --top_k 2 "
     "--output_dir %",
     "tissue.jpg", "--slide", "a.jpg"},
    {"cohort",
     "pathvg search --checkpoint @run --device cpu --slide @list.csv --tile_size 64 --text Gland --output_dir %",
     "summary.csv", "--slide", "list.csv"},
    {"score", "pathvg score --regions @found --truth @a.geojson --output_dir %", "score.html", "--truth", "a.geojson"},
    {"import", "pathvg import --slide @a.jpg --tile_size 32 --output_dir %", "train.jsonl", "--annotations",
     "a.geojson", false},
    {"table", "pathvg import --csv @boxes.csv --output_dir %", "train.jsonl", "--csv", "boxes.csv", false},
    {"knowledge", "pathvg knowledge --input_jsonl @data/testA.jsonl --glossary @terms.txt --output_jsonl %/rows.jsonl",
     "rows.jsonl", "--input_jsonl", "data/testA.jsonl"},
    {"jsonl2pth", "jsonl2pth --input_jsonl @data/testA.jsonl --output_pth %/rows.pth", "rows.pth", "--input_jsonl",
     "data/testA.jsonl"},
    {"export", "pathvg export --checkpoint @run --output %/model.safetensors", "model.safetensors", "--checkpoint",
     "run/checkpoint_best.safetensors", false},
    {"synth", "pathvg synth --train_images 1 --test_images 1 --image_size 64 --output_dir %", "train.jsonl", nullptr,
     nullptr},
    {"slide", "pathvg synth --slide_width 1 --slide_height 1 --slide %/drawn.tif", "drawn.geojson", nullptr, nullptr,
     false},
    {"embed", "pathvg embed --encoder @encoder --device cpu --slide @a.jpg --tile_size 32 --output_dir %", "a.h5",
     "--slide", "a.jpg"},
    {"learn",
     "pathvg report train --reports @labels.csv --features @features --val_share 0 --batch_size 1 --epochs 1 --device "
     "cpu --output_dir %",
     "metrics.jsonl", "--reports", "labels.csv"},
    {"report", "pathvg report write --checkpoint @learnt --features @features --device cpu --output_dir %",
     "reports.json", nullptr, nullptr},
    {"viewing", "pathvg viewing --log @views.csv --slide @a.jpg --objective 20 --output_dir %", "actions.json", "--log",
     "views.csv"},
}};

using Contents = std::map<std::string, std::string>;

Contents contents_of(const fs::path& folder) {
  Contents contents;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().lexically_relative(folder);
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.'))
      contents[name] = read_file(entry);
    EXPECT_THAT(name, Not(HasSubstr("pathvg-partial")));
  }
  return contents;
}

class OwnFiles : public TinyRuns {
 protected:
  OwnFiles() {
    run_well(train("run", {"--model", "dense"}));
    fs::copy_file(scratch / "data/images/train_00000.jpg", scratch / "a.jpg");
    scratch.write(
        "a.geojson",
        R"({"geometry": {"type": "Polygon", "coordinates": [[[1,1],[9,1],[9,9]]]}, "properties": {"name": "Gland"}})");
    scratch.write("list.csv", "slide\n" + scratch / "a.jpg");
    scratch.write("boxes.csv", "image,x1,y1,x2,y2,text\na.jpg,1,1,9,9,Gland");
    scratch.write("views.csv", "time,x,y,w,h,downsample\n0,0,0,9,9,2\n2,0,0,9,9,2");
    scratch.write("terms.txt", "Gland - A ring.");
    write_tiny_dinov2(scratch / "encoder");
    scratch.write("labels.csv", "slide,label\na,Gland\nb,Gland\nc,Gland\nd,Fat");
    run_well(command(writers[3], "found"));
    run_well(command(writers[13], "features"));
    for (const char* copy : {"features/b.h5", "features/c.h5", "features/d.h5"})
      fs::copy_file(scratch / "features/a.h5", scratch / copy);
    run_well(command(writers[14], "learnt"));
  }

  [[nodiscard]] Words command(const Writer& writer, const std::string& folder) const {
    Words words;
    std::istringstream text(writer.command);
    for (std::string word; text >> word;) {
      if (word[0] == '@') word = scratch / word.substr(1);
      if (word[0] == '%') word = scratch / word.replace(0, 1, folder);
      words.push_back(word);
    }
    return words;
  }

  /// Runs the command, which may succeed or refuse, and checks that the files are as they were.
  void expect_kept(const Words& words, const std::string& folder, const Contents& files) const {
    const Outcome outcome = run(words);
    EXPECT_THAT(outcome.status, testing::AnyOf(0, 2)) << outcome.err;
    Contents after = contents_of(scratch / folder);
    for (const auto& [name, bytes] : files) EXPECT_TRUE(after[name] == bytes) << folder << "/" << name;
  }
};

TEST_F(OwnFiles, NoCommandLosesAFileOfTheUserOrOfAnotherCommand) {
  std::vector<Contents> results;
  for (const Writer& writer : writers) {
    SCOPED_TRACE(writer.name);
    const std::string folder = writer.name + std::string("-out");
    run_well(command(writer, folder));
    results.push_back(contents_of(scratch / folder));
    ASSERT_TRUE(results.back().contains(writer.main_file));

    // Twice in a row, with a killed run's leftover in between.
    if (writer.may_repeat) scratch.write(folder + "/" + writer.main_file + ".1.pathvg-partial", "half");
    EXPECT_EQ(run(command(writer, folder)).status, writer.may_repeat ? 0 : 2);
    EXPECT_EQ(contents_of(scratch / folder).size(), results.back().size());

    // A folder of the user's own files, which have the very names that the command writes.
    Contents own;
    const std::string own_folder = folder + "-own/";
    for (const auto& [name, bytes] : results.back()) scratch.write(own_folder + name, own[name] = "my own");
    expect_kept(command(writer, folder + "-own"), folder + "-own", own);
    scratch.write(folder + "-one/" + writer.main_file, "my own");
    expect_kept(command(writer, folder + "-one"), folder + "-one", {{writer.main_file, "my own"}});

    // A result that the user has changed.
    fs::copy(scratch / folder, scratch / (folder + "-changed"), fs::copy_options::recursive);
    const std::string changed = results.back()[writer.main_file] + "\nmy note\n";
    scratch.write(folder + "-changed/" + writer.main_file, changed);
    expect_kept(command(writer, folder + "-changed"), folder + "-changed", {{writer.main_file, changed}});

    // Its own input, in the place of a result.
    if (writer.input == nullptr) continue;
    const std::string input = read_file(scratch / writer.input);
    const std::string place = scratch.write(folder + "-input/" + writer.main_file, input);
    expect_kept(command(writer, folder + "-input") + Words{writer.input_flag, place}, folder + "-input",
                {{writer.main_file, input}});
  }

  // Another command's results, wherever the two write a file of the same name.
  int clashes = 0;
  for (size_t first = 0; first < writers.size(); ++first) {
    for (size_t second = 0; second < writers.size(); ++second) {
      if (first == second ||
          std::ranges::none_of(results[first], [&](const auto& file) { return results[second].contains(file.first); }))
        continue;
      SCOPED_TRACE(std::string(writers[second].name) + " after " + writers[first].name);
      const std::string folder = writers[first].name + std::string("-out");
      expect_kept(command(writers[second], folder), folder, contents_of(scratch / folder));
      ++clashes;
    }
  }
  EXPECT_GE(clashes, 10);
}

TEST_F(OwnFiles, ResultsWithoutTheirListAreNotReplacedOnAGuess) {
  for (const size_t index : {1, 2, 3, 11}) {
    const Writer& writer = writers[index];
    const fs::path folder = scratch / writer.name;
    run_well(command(writer, writer.name));
    ASSERT_TRUE(fs::remove(folder / ".pathvg-files"));
    const Contents earlier = contents_of(folder);
    EXPECT_EQ(run(command(writer, writer.name)).status, 2) << writer.name;
    EXPECT_TRUE(contents_of(folder) == earlier) << writer.name;
  }
}

TEST_F(OwnFiles, ScoringAnotherSplitKeepsTheEarlierSplitsPredictions) {
  for (const char* split : {"testA", "testB"}) run_well(eval("run", {"--test_split", split}));
  EXPECT_THAT(names_in(scratch / "run/eval_results"),
              ElementsAre(".pathvg-files", "eval_results.json", "predictions_testA.jsonl", "predictions_testB.jsonl",
                          "report.html"));
  const Json splits = read_json(scratch / "run/eval_results/eval_results.json")["splits"];
  EXPECT_TRUE(splits.contains("testB") && !splits.contains("testA"));
}

TEST_F(OwnFiles, AnotherToolsPredictionsAreNotTakenForOurs) {
  const std::string theirs = R"({"image":"x.jpg","pred_box":[1,2,3,4]})" + std::string("\n");
  scratch.write("theirs/predictions.jsonl", theirs);
  expect_kept(command(writers[2], "theirs"), "theirs", {{"predictions.jsonl", theirs}});
}

TEST_F(OwnFiles, AnEditedConfigIsKept) {
  const Words resume{"pathvg", "train", "--resume", scratch / "run"};
  run_well(resume + Words{"--max_steps", "5"});
  EXPECT_EQ(files_in(scratch / "run", {".json"}).size(), 1);
  const std::string edited = "// My note.\n" + read_file(scratch / "run/config.json");
  scratch.write("run/config.json", edited);
  run_well(resume + Words{"--max_steps", "6"});
  EXPECT_EQ(read_file(files_in(scratch / "run", {".json"}).at(1)), edited);
  const std::string copy = scratch.write("copy/config.json", edited);
  expect_kept({"pathvg", "train", "--config", copy, "--output_dir", scratch / "copy"}, "copy",
              {{"config.json", edited}});
}

TEST_F(OwnFiles, ASearchThatCannotWriteLeavesNoFalseCorrection) {
  EXPECT_EQ(run(Words{"bash", "-c", R"(ulimit -f 4; exec "$@")", "-"} + command(writers[3], "cut")).status, 1);
  run_well(command(writers[3], "cut"));
  EXPECT_EQ(files_in(scratch / "cut", {".geojson"}).size(), 1);
}

}  // namespace
}  // namespace pathvg
