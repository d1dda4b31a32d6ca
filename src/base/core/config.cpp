#include "base/core/config.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"

namespace pathvg {
namespace {

constexpr int config_version = 1;
constexpr int max_extends = 32;

Json read_config_chain(const fs::path& path, const OptionSet& options, int depth) {
  Json own = read_json(path);
  if (!own.is_object()) refuse("{}: a config must be a JSON object, not {}", path.string(), excerpt(own));
  Json merged = Json::object();
  if (own.contains("extends")) {
    const Json& parent = own["extends"];
    if (!parent.is_string()) refuse("{}: extends must name a file, not {}", path.string(), excerpt(parent));
    if (depth == max_extends) refuse("{}: configs extend each other in a circle", path.string());
    const fs::path parent_path = path.parent_path() / parent.get<std::string>();
    if (!fs::exists(parent_path)) refuse("{}: extends {}, which does not exist", path.string(), parent_path.string());
    merged = read_config_chain(parent_path.lexically_normal(), options, depth + 1);
  }
  within(path.string(), [&] {
    check_format_version("config", own.value("config_version", Json(1)), config_version);
    own = with_present_keys(std::move(own));
    for (const char* key : {"extends", "config_version", "record"}) own.erase(key);
    options.assign(own);
  });
  merged.update(own);
  return merged;
}

}  // namespace

Json read_config(const fs::path& path, const OptionSet& options) { return read_config_chain(path, options, 0); }

void write_config(const fs::path& path, const Json& settings, const Json& record) {
  Json config = {{"config_version", config_version}, {"record", record}};
  config.update(settings, /*merge_objects=*/true);
  write_json(path, config);
}

Json with_present_keys(Json settings) {
  // This was a switch at first, which varied each stain by a fifth.
  if (settings.value("aug_stain", Json()).is_boolean()) settings["aug_stain"] = settings["aug_stain"] == true ? 0.2 : 0;
  if (const Json rows = settings.value("folded_rows", Json());
      settings.erase("folded_rows") > 0 && rows.is_string() && !rows.get<std::string>().empty())
    settings["record"] = {{"folded_rows", rows}};
  return settings;
}

}  // namespace pathvg
