#include <algorithm>
#include <fstream>
#include <regex>

#include "base/core/strings.h"
#include "support/process.h"

namespace pathvg {
namespace {

Words matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  Words found;
  for (auto match = std::sregex_iterator(text.begin(), text.end(), expression); match != std::sregex_iterator();
       ++match)
    found.push_back((*match)[1]);
  return found;
}

/// As CMakeLists.txt declares them, in its order.
Words declared_rooms() { return matches(read_file(source_path("CMakeLists.txt")), R"(pathvg_room\(([\w/]+))"); }

std::vector<fs::path> files_of(const std::string& room) { return files_in(source_path("src/" + room), {".h", ".cpp"}); }

TEST(Layout, ARoomIncludesOnlyTheRoomsBeforeIt) {
  Words allowed{"pathvg/core"};
  Words tiers;
  size_t files = 0;
  for (const std::string& room : declared_rooms()) {
    allowed.push_back(room);
    if (room == "base/output") allowed.emplace_back("pathvg/infer");
    if (const std::string tier = room.substr(0, room.find('/')); tiers.empty() || tiers.back() != tier)
      tiers.push_back(tier);
    for (const fs::path& file : files_of(room)) {
      const Words used = matches(read_file(file), R"(#include "(.*)/[^/]*")");
      EXPECT_THAT(used, testing::Each(testing::AnyOfArray(allowed))) << file;
      ++files;
    }
  }
  EXPECT_THAT(tiers, ElementsAre("base", "data", "ml", "grounding", "apps", "commands"));
  EXPECT_EQ(files + files_under(source_path("src/ml/dist/gloo_declarations"), {".h"}).size(),
            files_under(source_path("src"), {".h", ".cpp"}).size());
}

TEST(Layout, IncludeHoldsOnlyTheHeadersThatAreInstalled) {
  Words headers;
  for (const fs::path& file : files_under(source_path("include"), {".h"})) {
    headers.push_back(file.lexically_relative(source_path("")));
    EXPECT_THAT(matches(read_file(file), R"(#include "(\w+)/)"), testing::Each("pathvg")) << file;
  }
  EXPECT_THAT(headers, testing::UnorderedElementsAreArray(
                           matches(read_file(source_path("cmake/install.cmake")), R"((include/pathvg/[\w/]+\.h))")));
}

TEST(Layout, LibTorchAndItsPrivateApiStayInTheirPlaces) {
  for (const std::string& room : declared_rooms()) {
    const bool may_use_libtorch = !room.starts_with("base/") && !room.starts_with("data/");
    for (const fs::path& file : files_of(room)) {
      const std::string text = read_file(file);
      const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
      EXPECT_TRUE(may_use_libtorch || matches(text, "#include <(ATen|torch|c10|caffe2)/").empty()) << file;
      EXPECT_TRUE(room == "ml/dist" || !has("c10d")) << file;
      EXPECT_TRUE(file.filename() == "gloo_backend.cpp" || !has("ProcessGroupGloo")) << file;
      EXPECT_TRUE(file.filename() == "onednn.cpp" || !has("c10::Dispatcher")) << file;
    }
  }
}

/// This program holds every object of those tiers: see tests/CMakeLists.txt.
TEST(Layout, TheTiersWithoutLibTorchLinkWithoutIt) {
  std::string loaded;
  std::getline(std::ifstream("/proc/self/maps"), loaded, '\0');
  EXPECT_THAT(loaded, AllOf(HasSubstr("libopenslide"), HasSubstr("libcurl"), Not(HasSubstr("libtorch")),
                            Not(HasSubstr("libc10"))));
}

TEST(Layout, NoProgramLooksForLibrariesInTheWorkingFolder) {
  for (const char* program : {"/bin/pathvg", "/bin/jsonl2pth"}) {
    const Scratch scratch;
    scratch.write("libc.so.6", "This is no library.");
    EXPECT_EQ(run({"env", "-C", scratch.path(), build_path() + program, "--help"}).status, 0) << program;
  }
}

TEST(Manual, IsShortAndItsLinksLeadSomewhere) {
  size_t words = 0;
  std::vector<fs::path> pages = files_in(source_path("docs"), {".md"});
  for (const fs::path& page : pages) words += page.filename() == "settings.md" ? 0 : words_of(read_file(page)).size();
  EXPECT_LE(words, 17'000);
  pages.insert(pages.end(), {source_path("README.md"), source_path("CHANGELOG.md")});
  for (const fs::path& page : pages) {
    for (const std::string& link : matches(read_file(page), R"(\]\(([^):]+)\))")) {
      const Words parts = split(link, '#');
      const fs::path target = parts[0].empty() ? page : page.parent_path() / parts[0];
      ASSERT_TRUE(fs::exists(target)) << page << link;
      if (parts.size() == 1) continue;
      const Words headings = matches(read_file(target), "\n#+ (.*)");
      EXPECT_GT(std::ranges::count(headings, letters_and_digits(parts[1]), letters_and_digits), 0) << page << link;
    }
  }
}

TEST(Layout, TheSettingsPageIsWhatTheProgramsPrint) {
  const std::string page = read_file(source_path("docs/settings.md"));
  for (const char* program : {"pathvg", "jsonl2pth"}) {
    const std::string printed = run_well({program, "--help_markdown"}).out;
    EXPECT_NE(page.find(printed.substr(0, printed.size() - 1)), std::string::npos)
        << "paste in " << program << " --help_markdown";
  }
}

}  // namespace
}  // namespace pathvg
