#include "pathvg/datasets/refpath.h"
#include "pathvg/grounding/pretrained.h"
#include "settings.h"

namespace pathvg {

void FetchRefpathSettings::declare(OptionSet& set) { set.add("output_dir", &output_dir, "The data set's folder"); }

void run_fetch_refpath(const Json& flags) {
  const fs::path folder = settings_from<FetchRefpathSettings>(flags).output_dir;
  require(folder, "output_dir");
  download_refpath(folder, HubSettings::from_environment());
  fmt::print("{}\n", folder.string());
}

void FetchWeightsSettings::declare(OptionSet& set) {
  set.add("config", &config, "The training config whose weights to fetch");
  pretrained.declare(set);
}

void run_fetch_weights(const Json& flags) {
  auto settings = settings_from<FetchWeightsSettings>(flags);
  assign_known(settings.pretrained, read_training_config(settings.config));
  assign_known(settings.pretrained, flags);
  for (const fs::path& file : fetch_pretrained(settings.pretrained)) fmt::print("{}\n", file.string());
}

}  // namespace pathvg
