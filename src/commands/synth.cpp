#include "commands/settings.h"
#include "data/synth/options.h"
#include "data/synth/synthesis.h"
#include "data/synth/synthetic_slide.h"

namespace pathvg::commands {
namespace {

struct SynthSettings {
  fs::path output_dir;
  fs::path slide;
  synth::SynthesisOptions synthesis;
  synth::SyntheticSlideOptions drawn_slide;

  void declare(OptionSet& set);
};

void SynthSettings::declare(OptionSet& set) {
  set.add("output_dir", &output_dir, "A new or empty folder for the data set");
  synthesis.declare(set);
  set.begin_group("Synthetic slide");
  set.add("slide", &slide,
          "Draw a slide in place of a data set: a new .tif file, with its structures in a .geojson beside it");
  drawn_slide.declare(set);
}

Json run_synth(const Call& call) {
  const auto settings = settings_from<SynthSettings>(call.flags);
  if (settings.slide.empty()) {
    require(!settings.output_dir.empty(), "output_dir");
    warn_of_unused(settings, "slide_width slide_height tissue_share density omit", "without --slide");
    synth::write_synthetic_set(settings.output_dir, settings.synthesis);
    call.print("drew train, val, testA and testB in {}\n", settings.output_dir.string());
    return settings.output_dir;
  }
  if (!settings.output_dir.empty()) refuse("give either --output_dir or --slide");
  warn_of_unused(settings, "train_images test_images image_size stain coined_terms outlines", "with --slide");
  const fs::path truth = fs::path(settings.slide).replace_extension(".geojson");
  for (const fs::path& file : {settings.slide, truth}) {
    if (fs::exists(file)) refuse("{}: exists; remove it, or name another --slide", file.string());
  }
  const std::vector<Region> targets =
      synth::write_synthetic_slide(settings.slide, settings.drawn_slide, settings.synthesis.seed);
  regions::write_geojson(truth, targets, {});
  call.print("drew {} with the {} structures in {}\n", settings.slide.string(), targets.size(), truth.string());
  return settings.slide;
}

}  // namespace

Command synth_command() {
  return {"synth",
          "Draw a synthetic data set or slide",
          "--output_dir drawn",
          "output_dir train_images test_images image_size outlines seed slide slide_width slide_height",
          declared<SynthSettings>(),
          run_synth};
}

}  // namespace pathvg::commands
