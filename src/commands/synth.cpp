#include "commands/synth.h"

#include "base/core/fail.h"
#include "commands/settings.h"
#include "data/synth/synthesis.h"
#include "data/synth/synthetic_slide.h"

namespace pathvg::commands {

void SynthSettings::declare(OptionSet& set) {
  set.add("output_dir", &output_dir, "A new or empty folder for the data set");
  synthesis.declare(set);
  set.begin_group("Synthetic slide");
  set.add("slide", &slide,
          "Draw a slide in place of a data set: a new .tif file, with its structures in a .geojson beside it");
  drawn_slide.declare(set);
}

SynthResult synthesize(const SynthSettings& settings, Observer& observer) {
  const ObserverScope observing(observer);
  if (settings.slide.empty()) {
    require(!settings.output_dir.empty(), "output_dir");
    warn_of_unused(settings, "slide_width slide_height tissue_share density omit", "without --slide");
    synth::write_synthetic_set(settings.output_dir, settings.synthesis);
    return {};
  }
  if (!settings.output_dir.empty()) refuse("give either --output_dir or --slide");
  warn_of_unused(settings, "train_images test_images image_size stain coined_terms", "with --slide");
  const fs::path truth = fs::path(settings.slide).replace_extension(".geojson");
  for (const fs::path& file : {settings.slide, truth}) {
    if (fs::exists(file)) refuse("{}: exists; remove it, or name another --slide", file.string());
  }
  const std::vector<regions::Region> targets =
      synth::write_synthetic_slide(settings.slide, settings.drawn_slide, settings.synthesis.seed);
  regions::write_geojson(truth, targets, {});
  return {truth, targets.size()};
}

}  // namespace pathvg::commands
