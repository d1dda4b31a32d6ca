#include "pathvg/core/strings.h"
#include "pathvg/grounding/checkpoint.h"
#include "settings.h"

namespace pathvg {
namespace {

/// Without the paths of the machine that trained it.
Json shareable_config(Json config) {
  DataOptions data;
  for (const std::string& key : OptionSet(data).names()) config.erase(key);
  for (const char* key : {"init_from", "vocab", "val_split", "master_addr"}) config.erase(key);
  for (const char* key : {"load_weights_path", "text_encoder"}) {
    if (config.value(key, Json()).dump().starts_with("\"/")) config.erase(key);
  }
  return config;
}

}  // namespace

void ExportSettings::declare(OptionSet& set) {
  set.add("resume", &resume, "The checkpoint, ours or released");
  set.add("output", &output, "A new .safetensors file; or for transcp, a .pth file that the released code loads");
  set.add("vocab", &vocab, "A vocab.txt for a released checkpoint; by default bert-base-uncased's");
}

void run_export(const Json& flags) {
  const auto settings = settings_from<ExportSettings>(flags);
  require(settings.resume, "resume");
  require(settings.output, "output");
  const std::string extension = ascii_lower(fs::path(settings.output).extension().string());
  if (extension != ".safetensors" && extension != ".pth")
    refuse("{}: must end in .safetensors or .pth", settings.output);
  if (fs::exists(settings.output)) refuse("{}: exists; remove it, or name another --output", settings.output);
  const Checkpoint checkpoint(settings.resume);
  const auto model = checkpoint.load_for_inference({settings.vocab}, at::kFloat);
  if (extension == ".pth") {
    write_released_file(settings.output, *model);
  } else {
    write_safetensors(settings.output, checkpoint_contents(*model, shareable_config(checkpoint.config())));
  }
  fmt::print("{}\n", settings.output);
}

}  // namespace pathvg
