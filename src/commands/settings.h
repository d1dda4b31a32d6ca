#pragma once

#include <nlohmann/json.hpp>

#include <string_view>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/options.h"
#include "commands/commands.h"
#include "data/splits/options.h"

namespace pathvg::commands {

// How a command's settings come about, and the checks that commands share.

/// Settings that take a checkpoint's values, then a config's, and then the flags'. `options` knows each one's source.
template <class Settings>
struct Layered {
  Layered(const Json& stored, const Json& config, const Json& flags) {
    options.take(Source::checkpoint, stored);
    options.take(Source::config, config);
    options.take(Source::flag, flags);
  }
  Layered(const Layered&) = delete;
  Layered& operator=(const Layered&) = delete;

  Settings settings;
  OptionSet options{settings};
};

/// A new data_root drops the checkpoint's other paths, which went with the old one.
void drop_stale_paths(datasets::DataOptions& data, const OptionSet& options);

/// The checksum of the rows that a run divided into folds, from its stored settings; empty if it did not.
std::string folded_rows_in(const Json& stored);

/// The folder of the configs that can be named from anywhere, such as demo.json. At first it is
/// ../share/pathvg/configs, seen from the running program. A host that keeps them elsewhere assigns to it before its
/// first command.
fs::path& bundled_configs();

/// The settings in the training config that the flag "config" names; none if there is no such flag.
Json read_training_config(const Json& flags);

/// The settings of one of the configs that come with the program.
Json read_bundled_config(const std::string& name);

/// Those of the values that `Options` declares.
template <class Options>
Json settings_of(const Json& values) {
  Options options;
  Json known = Json::object();
  for (const std::string& name : OptionSet(options).names()) {
    if (values.contains(name)) known[name] = values[name];
  }
  return known;
}

/// For a command that takes from a training config only the folder in which to look for a file.
template <class Settings>
Settings with_data_root_of_config(const Json& flags) {
  const Json config = read_training_config(flags);
  return Layered<Settings>({}, config.contains("data_root") ? Json{{"data_root", config["data_root"]}} : Json(), flags)
      .settings;
}

/// The path as it is, unless it exists only under `root`.
fs::path as_given_or_under(const fs::path& path, const fs::path& root);

/// Refuses a flag that was not given.
void require(bool is_given, std::string_view flag);

inline constexpr const char* moved_slides_help =
    "The folder's slide, a folder of slides or a manifest, if they are no longer where they were; may be repeated";

/// Declares --endpoint and --llm, for a command that sends pictures.
void add_endpoint_options(OptionSet& set, std::string* endpoint, std::string* llm);
/// Declares --max_tokens, --timeout and --retries.
void add_request_options(OptionSet& set, int* max_tokens, int* timeout, int* retries);

/// Warns of each of the flags, named with spaces between, whose value differs from its default. `why` ends the sentence
/// "--flag has no effect".
void warn_of_unused(const OptionSet& given, const OptionSet& defaults, std::string_view flags, std::string_view why);

template <class Settings>
void warn_of_unused(Settings settings, std::string_view flags, std::string_view why) {
  Settings defaults;
  warn_of_unused(OptionSet(settings), OptionSet(defaults), flags, why);
}

}  // namespace pathvg::commands
