#include "commands/fetch.h"

#include "commands/settings.h"
#include "data/importers/refpath.h"
#include "grounding/models/pretrained.h"
#include "ml/encoders/backbone.h"

namespace pathvg::commands {

void FetchRefpathSettings::declare(OptionSet& set) {
  set.add("output_dir", &output_dir, "The folder to download the data set into");
}

fs::path fetch_refpath(const FetchRefpathSettings& settings, Observer& observer) {
  const ObserverScope observing(observer);
  require(!settings.output_dir.empty(), "output_dir");
  datasets::download_refpath(settings.output_dir, net::HubSettings::from_environment());
  return settings.output_dir;
}

void FetchWeightsSettings::declare(OptionSet& set) {
  set.add("config", &config, "The training config whose pretrained weights to download");
  set.add("backbone", &backbone, "The network that reads the image")
      .choices(encoders::backbones().names())
      .or_else("the Hugging Face id of a vision transformer, which train, embed or search will use");
  pretrained.declare(set);
}

FetchWeightsSettings resolve_fetch_weights_settings(const Json& flags) {
  const Json config = settings_of<FetchWeightsSettings>(read_training_config(flags));
  return settings_from<FetchWeightsSettings>(merge_settings(Json::object(), config, flags));
}

std::vector<fs::path> fetch_weights(const FetchWeightsSettings& settings, Observer& observer) {
  const ObserverScope observing(observer);
  return grounding::fetch_pretrained({.backbone = settings.backbone}, settings.pretrained);
}

}  // namespace pathvg::commands
