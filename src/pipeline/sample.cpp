#include "pathvg/pipeline/sample.h"

namespace pathvg {

Sample place_scene(const Scene& scene, const Placement& placement) {
  Sample sample{resize_image(scene.image, placement.scaled), placement, scene.texts, {}};
  for (const Box& target : scene.targets) sample.targets.push_back(placement.to_canvas(target));
  return sample;
}

Sample plain_sample(const Scene& scene, int canvas) {
  return place_scene(scene, Placement::centred(size_of(scene.image), canvas, canvas));
}

}  // namespace pathvg
