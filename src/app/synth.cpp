#include "pathvg/data/synthesis.h"
#include "settings.h"

namespace pathvg {

void SynthSettings::declare(OptionSet& set) {
  set.add("output_dir", &output_dir, "A new or empty folder");
  synthesis.declare(set);
}

void run_synth(const Json& flags) {
  const auto settings = settings_from<SynthSettings>(flags);
  require(settings.output_dir, "output_dir");
  write_synthetic_set(settings.output_dir, settings.synthesis);
  fmt::print("drew train, val, testA and testB in {}\n", settings.output_dir);
}

}  // namespace pathvg
