#include "ml/nn/checkpoint_file.h"

#include <nlohmann/json.hpp>

#include "base/core/config.h"
#include "base/core/fail.h"
#include "ml/nn/weights.h"
#include "pathvg/core/version.h"

namespace pathvg::nn {
namespace {

constexpr const char* weights_prefix = "model.";
constexpr const char* config_key = "pathvg.config";

/// The first dense models had no prior over places. A prior of zeros favours none, so they answer as they did. The
/// optimiser's moments of a run get their zeros in the same way.
void add_missing_place_prior(TensorMap& tensors) {
  for (const char* prefix : {weights_prefix, "training.optimizer.exp_avg.", "training.optimizer.exp_avg_sq."}) {
    const auto named = [&](const char* name) { return std::string(prefix) + name; };
    const auto narrowing = tensors.find(named("narrowing.weight"));
    if (narrowing == tensors.end() || narrowing->second.dim() != 2) continue;
    tensors.try_emplace(named("prior.weight"), narrowing->second.new_zeros({4, narrowing->second.size(1)}));
    tensors.try_emplace(named("prior.bias"), narrowing->second.new_zeros({4}));
  }
}

}  // namespace

fs::path& bundled_models() {
  std::error_code unknown;
  static fs::path folder =
      fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() / "share/pathvg/models";
  return folder;
}

fs::path checkpoint_file(const fs::path& path) {
  const auto is_own = [&] {
    return fs::is_regular_file(path) ||
           std::ranges::any_of(std::array{best_checkpoint_name, last_checkpoint_name, "config.json"},
                               [&](const char* name) { return fs::exists(path / name); });
  };
  if (path == bundled_model_name && !is_own()) return bundled_models() / (path.string() + ".safetensors");
  if (std::error_code unreadable; !fs::is_directory(path, unreadable)) return path;
  for (const char* name : {best_checkpoint_name, last_checkpoint_name}) {
    if (fs::exists(path / name)) return path / name;
  }
  refuse("{}: is a folder without {} or {}; name a checkpoint, or a run's folder", path.string(), best_checkpoint_name,
         last_checkpoint_name);
}

tensors::Safetensors read_checkpoint(const fs::path& path) {
  tensors::Safetensors contents = tensors::read_safetensors(path);
  const auto model = contents.metadata.find("pathvg.model");
  if (model != contents.metadata.end() && contents.tensors.contains("model.proposal.weight")) {
    if (const Json spec = parse_json_or_null(model->second); spec.contains("version") && spec["version"] == 1)
      add_missing_place_prior(contents.tensors);
  }
  return contents;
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
  return with_present_keys(std::move(config));
}

}  // namespace pathvg::nn
