#include "base/core/fail.h"
#include "base/core/journal.h"
#include "base/core/xml.h"
#include "base/output/output_folder.h"
#include "support/files.h"

namespace pathvg {
namespace {

TEST(ForeignJson, TakesNanAndAnObjectThatStandsTwice) {
  const Scratch scratch;
  EXPECT_EQ(
      read_foreign_json(scratch.write("a", R"({"m": {"a": NaN}, "t": "\" NaN", "m": {"b": -Infinity, "a": NaN}})")),
      parse_json(R"({"m": {"a": null, "b": null}, "t": "\" NaN"})"));
  EXPECT_THAT(refusal([&] { read_foreign_json(scratch.write("a", R"({"a": 1, "a": 2})")); }),
              HasSubstr("stands twice"));
}

TEST(ForeignJson, RefusesAListPastTheLimitBeforeParsingIt) {
  const Scratch scratch;
  std::string list(2 * max_rows + 1, ',');
  list[0] = '[';
  EXPECT_THAT(refusal([&] { read_foreign_json(scratch.write("a", list)); }), HasSubstr("10 million"));
}

TEST(Xml, EntitiesAreNeitherFetchedNorExpanded) {
  for (const char* entity : {R"(<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">)", R"(<!ENTITY b SYSTEM "other.txt">)"})
    EXPECT_THAT(refusal([&] { parse_xml(std::string("<!DOCTYPE x [") + entity + "]><x>&b;</x>"); }),
                HasSubstr("entities"));
  EXPECT_STREQ(parse_xml("<x>H&amp;E &#181;</x>").child_value("x"), "H&E µ");
}

TEST(JournalFile, ReadsBackALineOfAnyLength) {
  const Scratch scratch;
  const Json row = {{"boxes", std::string(2'000'000, 'x')}};
  JournalWriter(scratch / "a").add(row);
  std::vector<Json> rows;
  read_journal(scratch / "a", [&](const Json& one, size_t /*line*/) { rows.push_back(one); });
  EXPECT_TRUE(rows == std::vector<Json>(1, row));
}

TEST(Messages, RunningOutOfMemoryIsOnePlainLine) {
  EXPECT_THAT(plain_message(std::bad_alloc()), testing::StartsWith("out of memory"));
  EXPECT_THAT(plain_message(std::runtime_error("DefaultCPUAllocator: can't allocate memory\nframe #0: x")),
              AllOf(testing::StartsWith("out of memory"), Not(HasSubstr("frame"))));
}

TEST(OutputFolders, DeleteOnlyTheirOwnUnchangedFilesAndReadAVersionOneList) {
  const Scratch scratch;
  scratch.write(".pathvg-files", read_file(source_path("tests/formats/files-v1.json")));
  for (const char* name : {"1.txt", "notes.txt"}) scratch.write(name, "a");
  OutputFolder output(scratch.path(), {"test", R"(\d\.txt)"});
  write_file(output.staging() / "2.txt", "b");
  output.commit();
  EXPECT_THAT(names_in(scratch.path()), ElementsAre(".pathvg-files", "2.txt", "notes.txt"));
  scratch.write("2.txt", "changed");
  EXPECT_THAT(refusal([&] { const OutputFolder again(scratch.path(), {"test", R"(\d\.txt)"}); }),
              HasSubstr("has been changed"));
}

TEST(Leftovers, ALivingWritersTemporaryFileStays) {
  const Scratch scratch;
  AtomicFile file(scratch / "a");
  scratch.write("b.1.pathvg-partial", "half");
  AtomicFile::remove_leftovers(scratch.path());
  file.commit();
  EXPECT_THAT(names_in(scratch.path()), ElementsAre("a"));
}

}  // namespace
}  // namespace pathvg
