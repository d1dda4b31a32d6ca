#include "pathvg/pipeline/sample.h"

namespace pathvg::pipeline {

Sample place_scene(const Scene& scene, const Placement& placement) {
  Sample sample{.pixels = image::resize_image(scene.image, placement.scaled),
                .placement = placement,
                .texts = scene.texts,
                .targets = {}};
  for (const Box& target : scene.targets) sample.targets.push_back(placement.to_canvas(target));
  for (const auto& [texts, targets, is_complete] : scene.further) {
    sample.further.push_back({texts, {}, is_complete});
    for (const Box& target : targets) sample.further.back().targets.push_back(placement.to_canvas(target));
  }
  return sample;
}

void append_each_text(Sample sample, std::vector<Sample>& samples) {
  auto further = std::exchange(sample.further, {});
  samples.push_back(sample);
  for (FurtherText<CanvasBox>& one : further)
    samples.push_back({sample.pixels, sample.placement, std::move(one.texts), std::move(one.targets)});
}

Sample plain_sample(const Scene& scene, int canvas) {
  return place_scene(scene, Placement::centred(image::size_of(scene.image), canvas, canvas));
}

}  // namespace pathvg::pipeline
