#include "pathvg/api/export.h"

#include "pathvg/api/settings.h"
#include "pathvg/compat/released_file.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/options.h"

namespace pathvg::api {
namespace {

/// Without the paths of the machine that trained it.
Json shareable_config(Json config) {
  datasets::DataOptions data;
  for (const std::string& key : OptionSet(data).names()) config.erase(key);
  for (const char* key : {"init_from", "vocab", "val_split", "master_addr"}) config.erase(key);
  for (const char* key : {"backbone", "load_weights_path", "text_encoder"}) {
    if (config.value(key, Json()).dump().starts_with("\"/")) config.erase(key);
  }
  return config;
}

}  // namespace

void ExportSettings::declare(OptionSet& set) {
  add_checkpoint_option(set, &checkpoint, "The model to export: a checkpoint, a run's folder, or a released .pth file");
  set.add("output", &output, "A new .safetensors file or, for transcp, a .pth file that the released code loads");
  set.add("vocab", &vocab, grounding::vocab_help);
}

fs::path export_model(const ExportSettings& settings, Observer& observer) {
  const ObserverScope observing(observer);
  require(!settings.checkpoint.empty(), "checkpoint");
  require(!settings.output.empty(), "output");
  const std::string extension = ascii_lower(settings.output.extension().string());
  if (extension != ".safetensors" && extension != ".pth")
    refuse("{}: must end in .safetensors or .pth", settings.output.string());
  if (fs::exists(settings.output)) refuse("{}: exists; remove it, or name another --output", settings.output.string());
  const grounding::Checkpoint checkpoint = compat::open_checkpoint(settings.checkpoint);
  grounding::ModelSpec spec = checkpoint.spec(settings.vocab);
  // The checkpoint holds the foundation encoder's weights, so the folder that they came from is only a label.
  if (spec.options.backbone.starts_with('/'))
    spec.options.backbone = "./" + fs::path(spec.options.backbone).filename().string();
  const auto model = checkpoint.load(spec);
  if (extension == ".pth") {
    compat::write_released_file(settings.output, *model);
  } else {
    grounding::write_checkpoint(settings.output, *model, shareable_config(checkpoint.config()));
  }
  return settings.output;
}

}  // namespace pathvg::api
