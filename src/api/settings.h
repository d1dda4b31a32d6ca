#pragma once

#include <nlohmann/json.hpp>

#include "pathvg/api/commands.h"
#include "pathvg/core/fail.h"
#include "pathvg/datasets/split.h"

namespace pathvg {

template <class Settings>
Settings settings_from(const Json& values) {
  Settings settings;
  OptionSet(settings).assign(values);
  return settings;
}

/// Assigns those of the values that `options` declares, and ignores the rest.
template <class Options>
void assign_known(Options& options, const Json& values) {
  const OptionSet set(options);
  for (const Option& option : set.all()) {
    if (values.contains(option.name())) option.assign(values[option.name()]);
  }
}

/// The settings in a training config; none if `path` is empty.
Json read_training_config(const std::string& path);
/// Puts `newer` over `settings`. A new data_root drops the paths that went with the old one.
void override_stored(Json& settings, const Json& newer);
/// That of a training config, or the working folder.
fs::path data_root_of(const std::string& config);
/// The path as it is, unless it exists only under `root`.
fs::path as_given_or_under(const fs::path& path, const fs::path& root);
/// Refuses an empty value.
void require(const std::string& value, std::string_view flag);
/// Refuses to write over a file that is being read.
void refuse_same_file(const std::string& input, const std::string& output);
/// Opens a split, and logs what it holds.
Split open_logged_split(const DataOptions& data, const std::string& name);

/// Every sentence of the split that a model with this input reads.
std::vector<std::string> all_texts(const Split& split, const InputOptions& input);

}  // namespace pathvg
