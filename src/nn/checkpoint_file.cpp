#include "pathvg/nn/checkpoint_file.h"

#include <nlohmann/json.hpp>

#include "pathvg/core/fail.h"
#include "pathvg/core/version.h"
#include "pathvg/nn/weights.h"

namespace pathvg::nn {
namespace {

constexpr const char* weights_prefix = "model.";
constexpr const char* config_key = "pathvg.config";

}  // namespace

fs::path checkpoint_file(const fs::path& path) {
  if (std::error_code unreadable; !fs::is_directory(path, unreadable)) return path;
  for (const char* name : {best_checkpoint_name, last_checkpoint_name}) {
    if (fs::exists(path / name)) return path / name;
  }
  refuse("{}: is a folder without {} or {}; name a checkpoint, or a run's folder", path.string(), best_checkpoint_name,
         last_checkpoint_name);
}

tensors::Safetensors checkpoint_contents(const torch::nn::Module& model, tensors::Metadata description,
                                         const Json& config) {
  tensors::Safetensors contents{{}, std::move(description)};
  contents.metadata[config_key] = json_line(config);
  contents.metadata["pathvg.written_by"] = version();
  tensors::add_prefixed(contents.tensors, weights_prefix, weights_of(model));
  return contents;
}

TensorMap stored_weights(const tensors::Safetensors& contents) {
  return tensors::take_prefixed(contents.tensors, weights_prefix);
}

Json stored_config(const tensors::Safetensors& contents) {
  const auto found = contents.metadata.find(config_key);
  if (found == contents.metadata.end()) return Json::object();
  Json config = parse_json(found->second);
  if (!config.is_object()) refuse("its config is damaged");
  return config;
}

}  // namespace pathvg::nn
