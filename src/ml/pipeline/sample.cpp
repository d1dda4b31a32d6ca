#include "ml/pipeline/sample.h"

namespace pathvg::pipeline {

Sample place_scene(const Scene& scene, const Placement& placement) {
  const auto placed = [&](const std::vector<Box>& boxes) {
    std::vector<CanvasBox> on_canvas;
    for (const Box& box : boxes) on_canvas.push_back(placement.to_canvas(box));
    return on_canvas;
  };
  Sample sample{.pixels = image::resize_image(scene.image, placement.scaled),
                .placement = placement,
                .texts = scene.texts,
                .targets = placed(scene.targets),
                .unknown = placed(scene.unknown),
                .rejected = placed(scene.rejected)};
  for (const auto& [texts, targets, is_complete, rejected] : scene.further)
    sample.further.push_back({texts, placed(targets), is_complete, placed(rejected)});
  return sample;
}

void append_each_text(Sample sample, std::vector<Sample>& samples) {
  auto further = std::exchange(sample.further, {});
  samples.push_back(sample);
  for (FurtherText<CanvasBox>& one : further)
    samples.push_back({sample.pixels,
                       sample.placement,
                       std::move(one.texts),
                       std::move(one.targets),
                       {},
                       sample.unknown,
                       std::move(one.rejected)});
}

Sample plain_sample(const Scene& scene, int canvas) {
  return place_scene(scene, Placement::centred(image::size_of(scene.image), canvas, canvas));
}

}  // namespace pathvg::pipeline
