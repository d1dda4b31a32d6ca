#include "pathvg/pipeline/sample.h"

namespace pathvg::pipeline {

Sample place_scene(const Scene& scene, const Placement& placement) {
  Sample sample{.pixels = image::resize_image(scene.image, placement.scaled),
                .placement = placement,
                .texts = scene.texts,
                .targets = {}};
  for (const Box& target : scene.targets) sample.targets.push_back(placement.to_canvas(target));
  return sample;
}

Sample plain_sample(const Scene& scene, int canvas) {
  return place_scene(scene, Placement::centred(image::size_of(scene.image), canvas, canvas));
}

}  // namespace pathvg::pipeline
