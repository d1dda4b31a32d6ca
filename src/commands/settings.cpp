#include "commands/settings.h"

#include "base/core/config.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "commands/train.h"
#include "grounding/compat/released_settings.h"

namespace pathvg::commands {
namespace {

/// A name such as configs/demo.json works from any folder.
fs::path own_or_bundled(const fs::path& path) {
  std::error_code unknown;
  const fs::path bundled = bundled_configs() / path.filename();
  const bool may_be_bundled = path.parent_path().empty() || path.parent_path() == "configs";
  return may_be_bundled && !fs::exists(path) && fs::is_regular_file(bundled, unknown) ? bundled : path;
}

}  // namespace

fs::path& bundled_configs() {
  std::error_code unknown;
  static fs::path folder =
      fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() / "share/pathvg/configs";
  return folder;
}

void drop_stale_paths(datasets::DataOptions& data, const OptionSet& options) {
  if (options.source_of(&data.data_root) < Source::config) return;
  const auto is_stored = [&](const void* field) { return options.source_of(field) == Source::checkpoint; };
  if (is_stored(&data.split_root)) data.split_root.clear();
  if (is_stored(&data.image_base)) data.image_base.clear();
  if (is_stored(&data.test_split) && fs::path(data.test_split).is_absolute()) data.test_split.clear();
}

std::string folded_rows_in(const Json& stored) {
  const Json::json_pointer place("/record/folded_rows");
  return stored.contains(place) && stored[place].is_string() ? stored[place].get<std::string>() : "";
}

Json read_training_config(const Json& flags) {
  const fs::path path = settings_from<TrainSettings>({{"config", flags.value("config", Json(""))}}).config;
  if (path.empty()) return Json::object();
  TrainSettings checked;
  if (compat::is_python_config(path)) {
    Json config = compat::read_python_config(path);
    within(path.string(), [&] { OptionSet(checked).assign(config); });
    return config;
  }
  Json config = read_config(own_or_bundled(path), OptionSet(checked));
  if (config.contains("config"))
    refuse("{}: to build on another config, name it with \"extends\", not \"config\"", path.string());
  return config;
}

Json read_bundled_config(const std::string& name) {
  return read_training_config({{"config", bundled_configs() / name}});
}

fs::path as_given_or_under(const fs::path& path, const fs::path& root) {
  std::error_code unreachable;
  return !fs::exists(path, unreachable) && fs::exists(root / path, unreachable) ? root / path : path;
}

void require(bool is_given, std::string_view flag) {
  if (!is_given) refuse("--{} is required; see --help", flag);
}

void warn_of_unused(const OptionSet& given, const OptionSet& defaults, std::string_view flags, std::string_view why) {
  const Json values = given.values();
  const Json usual = defaults.values();
  for (const std::string& flag : split(flags, ' ')) {
    if (values.at(flag) != usual.at(flag)) log_warning("--{} has no effect {}", flag, why);
  }
}

void add_endpoint_options(OptionSet& set, std::string* endpoint, std::string* llm) {
  set.add("endpoint", endpoint,
          "An OpenAI-compatible server, such as http://localhost:8080/v1, which is sent pictures of the tissue; its "
          "key is read from PATHVG_API_KEY");
  set.add("llm", llm, "The name of the model on that server");
}

void add_request_options(OptionSet& set, int* max_tokens, int* timeout, int* retries) {
  set.add("max_tokens", max_tokens, "The longest reply; it is raised for a model that needs more to think")
      .range(16, 16384);
  set.add("timeout", timeout, "Seconds to wait for a reply").range(1, 86400);
  set.add("retries", retries, "How often to try again when a server is busy or out of reach").range(0, 100);
}

}  // namespace pathvg::commands
