#include "commands/settings.h"
#include "data/importers/refpath.h"
#include "grounding/models/options.h"
#include "grounding/models/pretrained.h"
#include "ml/encoders/backbone.h"

namespace pathvg::commands {
namespace {

struct FetchRefpathSettings {
  fs::path output_dir = "data/RefPath";

  void declare(OptionSet& set);
};

struct FetchWeightsSettings {
  fs::path config;
  std::string backbone = grounding::ModelOptions().backbone;
  grounding::PretrainedOptions pretrained;

  void declare(OptionSet& set);
};

void FetchRefpathSettings::declare(OptionSet& set) {
  set.add("output_dir", &output_dir, "The folder to download the data set into");
}

Json run_fetch_refpath(const Call& call) {
  const auto settings = settings_from<FetchRefpathSettings>(call.flags);
  require(!settings.output_dir.empty(), "output_dir");
  datasets::download_refpath(settings.output_dir, net::HubSettings::from_environment());
  call.print("{}\n", settings.output_dir.string());
  return settings.output_dir;
}

void FetchWeightsSettings::declare(OptionSet& set) {
  set.add("config", &config, "The training config whose pretrained weights to download");
  set.add("backbone", &backbone, "The network that reads the image")
      .choices(encoders::backbones().names())
      .or_else("the Hugging Face id of a vision transformer, which train, embed or search will use");
  pretrained.declare(set);
}

Json run_fetch_weights(const Call& call) {
  const auto settings = Layered<FetchWeightsSettings>({}, read_training_config(call.flags), call.flags).settings;
  std::vector<fs::path> files = grounding::fetch_pretrained({.backbone = settings.backbone}, settings.pretrained);
  for (const fs::path& file : files) call.print("{}\n", file.string());
  return files;
}

}  // namespace

Command fetch_refpath_command() {
  return {"fetch refpath",  "Download RefPath", "--output_dir data/RefPath", "", declared<FetchRefpathSettings>(),
          run_fetch_refpath};
}

Command fetch_weights_command() {
  return {"fetch weights",
          "Download a config's pretrained weights, for use offline",
          "--config small.json",
          "",
          declared<FetchWeightsSettings>(),
          run_fetch_weights};
}

}  // namespace pathvg::commands
