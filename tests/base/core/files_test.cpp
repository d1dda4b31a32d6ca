#include "support/files.h"

#include <nlohmann/json.hpp>

#include "base/core/journal.h"
#include "pathvg/core/box.h"

namespace pathvg {
namespace {

TEST(AtomicFile, LeavesTheOldFileUntilCommitted) {
  const Scratch scratch;
  const std::string path = scratch.write("a", "old");
  AtomicFile(path).write("never committed");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_THAT(names_in(scratch.path()), ElementsAre("a"));
}

TEST(Jsonl, CountsBlankLinesAndReportsEachBadOne) {
  const Scratch scratch;
  std::vector<size_t> lines;
  const auto problems = read_jsonl(scratch.write("a.jsonl", "\xEF\xBB\xBF{}\r\n\r\n{\n[]\n{}"),
                                   [&](const Json& /*row*/, size_t line) { lines.push_back(line); });
  EXPECT_THAT(lines, ElementsAre(1, 5));
  EXPECT_THAT(problems, ElementsAre(HasSubstr("a.jsonl:3: not valid JSON"), HasSubstr("a.jsonl:4:")));
}

TEST(Jsonl, RefusesALinePastTheLimit) {
  const Scratch scratch;
  const std::string path = scratch.write("a.jsonl", std::string(size_t{2} << 20, 'x'));
  EXPECT_THAT(refusal([&] { std::ignore = read_jsonl(path, [](const Json& /*row*/, size_t /*line*/) {}); }),
              HasSubstr("1 MiB"));
}

TEST(Box, OverlapsAndClips) {
  EXPECT_DOUBLE_EQ(iou({0, 0, 2, 2}, {1, 1, 3, 3}), 1.0 / 7);
  EXPECT_EQ(iou({0, 0, 1, 1}, {2, 2, 3, 3}), 0);
  EXPECT_EQ(iou({1, 1, 1, 1}, {1, 1, 1, 1}), 0);
  EXPECT_EQ(clip({-1, 2, 30, 40}, {10, 20}), (Box{0, 2, 10, 20}));
}

TEST(Journal, ATornLineSpoilsNoOther) {
  const Scratch scratch;
  const std::string path = scratch.write("a.jsonl", "{\"n\": 1}\n{\"n\": ");
  for (const int n : {2, 3}) JournalWriter(path).add({{"n", n}});
  std::vector<int> read;
  read_journal(path, [&](const Json& row, size_t /*line*/) { read.push_back(row["n"]); });
  EXPECT_THAT(read, ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace pathvg
