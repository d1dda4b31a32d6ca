#include <regex>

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

void expect_only_earlier_includes(const fs::path& file, const Words& earlier) {
  const std::string text = read_file(file);
  for (const std::string& used : matches(text, R"(#include "pathvg/(\w+)/)"))
    EXPECT_THAT(earlier, testing::Contains(used)) << file;
  EXPECT_TRUE(earlier.back() == "dist" || text.find("c10d") == std::string::npos) << file;
  EXPECT_TRUE(earlier.back() != "core" || matches(text, "#include <(ATen|torch|c10)/").empty()) << file;
}

TEST(Layout, ALayerIncludesOnlyThoseBeforeIt) {
  Words earlier;
  for (const std::string& layer : matches(read_file(source_path("CMakeLists.txt")), R"(pathvg_layer\((\w+))")) {
    earlier.push_back(layer);
    for (const char* root : {"include/pathvg/", "src/"}) {
      for (const auto& entry : fs::directory_iterator(source_path(root + layer))) {
        if (entry.is_regular_file()) expect_only_earlier_includes(entry.path(), earlier);
      }
    }
  }
  EXPECT_THAT(earlier, testing::UnorderedElementsAreArray(names_in(source_path("src"))));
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
