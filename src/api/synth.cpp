#include "pathvg/synth/synthesis.h"
#include "pathvg/synth/synthetic_slide.h"
#include "settings.h"

namespace pathvg {

void SynthSettings::declare(OptionSet& set) {
  set.add("output_dir", &output_dir, "A new or empty folder");
  synthesis.declare(set);
  set.begin_group("Synthetic slide");
  set.add("slide", &slide, "Instead of a set, a new .tif file; its structures go beside it as .geojson");
  drawn_slide.declare(set);
}

void run_synth(const Json& flags) {
  const auto settings = settings_from<SynthSettings>(flags);
  if (!settings.slide.empty()) {
    if (!settings.output_dir.empty()) refuse("give either --output_dir or --slide");
    const fs::path truth = fs::path(settings.slide).replace_extension(".geojson");
    for (const fs::path& file : {fs::path(settings.slide), truth}) {
      if (fs::exists(file)) refuse("{}: exists; remove it, or name another --slide", file.string());
    }
    const std::vector<Region> targets =
        write_synthetic_slide(settings.slide, settings.drawn_slide, settings.synthesis.seed);
    write_geojson(truth, targets, {});
    fmt::print("drew {} with the {} structures in {}\n", settings.slide, targets.size(), truth.string());
    return;
  }
  require(settings.output_dir, "output_dir");
  write_synthetic_set(settings.output_dir, settings.synthesis);
  fmt::print("drew train, val, testA and testB in {}\n", settings.output_dir);
}

}  // namespace pathvg
