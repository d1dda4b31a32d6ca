#include "support/files.h"

#include "base/core/fail.h"

namespace pathvg {

Scratch::Scratch() {
  std::string pattern = fs::temp_directory_path() / "pathvg-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) fail("cannot make {}", pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  write_file(path_ / name, bytes);
  return path_ / name;
}

std::string source_path(const std::string& relative) { return fs::path(PATHVG_SOURCE_DIR) / relative; }

std::string build_path() { return fs::path(PATHVG_BIN_DIR).parent_path(); }

std::vector<Json> read_rows(const fs::path& path) {
  std::vector<Json> rows;
  EXPECT_THAT(read_jsonl(path, [&](const Json& row, size_t /*line*/) { rows.push_back(row); }), IsEmpty());
  return rows;
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace pathvg
