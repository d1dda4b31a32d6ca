#include "settings.h"

#include "pathvg/core/config.h"
#include "pathvg/core/log.h"
#include "pathvg/datasets/data_set.h"
#include "pathvg/compat/released_settings.h"

namespace pathvg {

namespace {

/// A name such as configs/demo.json works from any folder: the configs are installed beside the programs.
fs::path own_or_bundled(const fs::path& path) {
  std::error_code unknown;
  const fs::path bundled = fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() /
                           "share/pathvg/configs" / path.filename();
  const bool may_be_bundled = path.parent_path().empty() || path.parent_path() == "configs";
  return may_be_bundled && !fs::exists(path) && fs::is_regular_file(bundled, unknown) ? bundled : path;
}

}  // namespace

Json read_training_config(const std::string& path) {
  if (path.empty()) return Json::object();
  if (is_python_config(path)) return read_python_config(path);
  TrainSettings checked;
  Json config = read_config(own_or_bundled(path), OptionSet(checked));
  if (config.contains("config"))
    refuse("{}: to build on another config, name it with \"extends\", not \"config\"", path);
  return config;
}

void override_stored(Json& settings, const Json& newer) {
  if (newer.contains("data_root")) {
    for (const char* key : {"split_root", "image_base"}) settings.erase(key);
    if (settings.value("test_split", Json()).dump().starts_with("\"/")) settings.erase("test_split");
  }
  settings.update(newer);
}

fs::path data_root_of(const std::string& config) {
  DataOptions data;
  assign_known(data, read_training_config(config));
  return data.data_root;
}

fs::path as_given_or_under(const fs::path& path, const fs::path& root) {
  std::error_code unreachable;
  return !fs::exists(path, unreachable) && fs::exists(root / path, unreachable) ? root / path : path;
}

void require(const std::string& value, std::string_view flag) {
  if (value.empty()) refuse("--{} is required; see --help", flag);
}

void refuse_same_file(const std::string& input, const std::string& output) {
  if (std::error_code absent; fs::equivalent(input, output, absent))
    refuse("{}: is both read and written; name another output file", output);
}

Split open_logged_split(const DataOptions& data, const std::string& name) {
  Split split = open_split(data, name);
  logger().info("{}: {} rows, {} with knowledge, from {}", split.name, split.rows.size(), split.rows_with_knowledge(),
                split.source);
  return split;
}

std::vector<std::string> all_texts(const Split& split, const InputOptions& input) {
  std::vector<std::string> texts;
  for (const Annotation& row : split.rows) {
    texts.insert(texts.end(), row.expressions.begin(), row.expressions.end());
    if (input.knowledge_segments > 0) texts.insert(texts.end(), row.knowledge.begin(), row.knowledge.end());
  }
  return texts;
}

}  // namespace pathvg
