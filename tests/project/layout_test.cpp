#include <algorithm>
#include <fstream>
#include <regex>
#include <set>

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

struct Layer {
  std::string name;
  Words uses;
};

/// As CMakeLists.txt declares them, in its order.
std::vector<Layer> declared_layers() {
  std::vector<Layer> layers;
  for (const std::string& arguments : matches(read_file(source_path("CMakeLists.txt")), R"(pathvg_layer\(([^)]*)\))")) {
    const Words words = matches(arguments, R"((\S+))");
    const auto end =
        std::ranges::find_if(words, [](const std::string& word) { return word == "PUBLIC" || word == "PRIVATE"; });
    layers.push_back({words[0], words[1] == "USES" ? Words(words.begin() + 2, end) : Words()});
  }
  return layers;
}

std::vector<fs::path> files_of(const Layer& layer) {
  std::vector<fs::path> files = files_in(source_path("include/pathvg/" + layer.name), {".h"});
  std::ranges::move(files_in(source_path("src/" + layer.name), {".h", ".cpp"}), std::back_inserter(files));
  return files;
}

TEST(Layout, ALayerIncludesExactlyTheEarlierLayersThatItDeclares) {
  Words earlier;
  for (const Layer& layer : declared_layers()) {
    EXPECT_THAT(layer.uses, testing::IsSubsetOf(earlier)) << layer.name;
    std::set<std::string> included;
    for (const fs::path& file : files_of(layer)) {
      const std::string text = read_file(file);
      for (const std::string& used : matches(text, R"(#include "pathvg/(\w+)/)")) included.insert(used);
      EXPECT_THAT(text, Not(HasSubstr("#include \".."))) << file;
    }
    included.erase(layer.name);
    EXPECT_THAT(included, testing::UnorderedElementsAreArray(layer.uses)) << layer.name;
    earlier.push_back(layer.name);
  }
  EXPECT_THAT(earlier, testing::UnorderedElementsAreArray(names_in(source_path("src"))));
}

TEST(Layout, LibTorchAndItsPrivateApiStayInTheirPlaces) {
  bool may_use_libtorch = false;
  for (const Layer& layer : declared_layers()) {
    may_use_libtorch = may_use_libtorch || layer.name == "tensors";
    for (const fs::path& file : files_of(layer)) {
      const std::string text = read_file(file);
      const auto has = [&](const char* word) { return text.find(word) != std::string::npos; };
      EXPECT_TRUE(may_use_libtorch || matches(text, "#include <(ATen|torch|c10|caffe2)/").empty()) << file;
      EXPECT_TRUE(layer.name == "dist" || !has("c10d")) << file;
      EXPECT_TRUE(file.filename() == "gloo_backend.cpp" || !has("ProcessGroupGloo")) << file;
      EXPECT_TRUE(file.filename() == "onednn.cpp" || !has("c10::Dispatcher")) << file;
    }
  }
}

/// This program holds every object of those layers: see tests/CMakeLists.txt.
TEST(Layout, TheLayersWithoutLibTorchLinkWithoutIt) {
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
