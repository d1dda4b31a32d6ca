#pragma once

#include <nlohmann/json.hpp>

#include <string_view>

#include "base/core/options.h"

namespace pathvg::commands {

// How a command's settings come about. `flags` are the settings that the user gave, as a JSON object. The command line
// resolves them once, with a command's resolve_ function or plain settings_from, and the command sees only the result.

/// The one rule of precedence: flags win over a config file, which wins over what a checkpoint stored.
Json merge_settings(Json stored, Json config, const Json& flags);

/// The folder of the configs that can be named from anywhere, such as demo.json. At first it is
/// ../share/pathvg/configs, seen from the running program. A host that keeps them elsewhere assigns to it before its
/// first command.
fs::path& bundled_configs();

/// The settings in the training config that the flag "config" names; none if there is no such flag.
Json read_training_config(const Json& flags);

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

/// The training config's data_root alone, for the commands that only look for a file there.
Json data_root_of(const Json& config);

/// The path as it is, unless it exists only under `root`.
fs::path as_given_or_under(const fs::path& path, const fs::path& root);

/// Refuses a flag that was not given.
void require(bool is_given, std::string_view flag);

/// Declares --checkpoint, which once was called --resume.
void add_checkpoint_option(OptionSet& set, fs::path* field, const std::string& help);

/// Declares --slide.
void add_slide_option(OptionSet& set, std::vector<std::string>* field);

inline constexpr const char* moved_slides_help =
    "The folder's slide, a folder of slides or a manifest, if they are no longer where they were; may be repeated";

/// Declares --endpoint and --llm, for a command that sends pictures.
void add_endpoint_options(OptionSet& set, std::string* endpoint, std::string* llm);
/// Declares --max_tokens, --timeout and --retries.
void add_request_options(OptionSet& set, int* max_tokens, int* timeout, int* retries);

/// Refuses a path that is neither a folder nor a readable file.
void require_readable(const fs::path& path);

/// Warns of each of the flags, named with spaces between, whose value differs from its default. `why` ends the sentence
/// "--flag has no effect".
void warn_of_unused(const OptionSet& given, const OptionSet& defaults, std::string_view flags, std::string_view why);

template <class Settings>
void warn_of_unused(Settings settings, std::string_view flags, std::string_view why) {
  Settings defaults;
  warn_of_unused(OptionSet(settings), OptionSet(defaults), flags, why);
}

}  // namespace pathvg::commands
