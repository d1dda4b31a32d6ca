#include "grounding/infer/object_answers.h"

#include <algorithm>

#include "base/core/fail.h"
#include "data/objects/selection.h"

namespace pathvg::infer {
namespace {

Polygon polygon_of(const objects::Object& object) {
  if (object.kind == Kind::point) return {{{object.centre.x, object.centre.y}}};
  Polygon polygon;
  for (const Shape shape = object.shape(); const Ring& ring : shape.rings) {
    polygon.emplace_back();
    for (const auto& [x, y] : ring) polygon.back().push_back({x, y});
  }
  return polygon;
}

/// The share of the objects in each square of 32 pixels.
HeatMap density_of(const std::vector<ScoredBox>& boxes, Size image) {
  constexpr int side = 32;
  const Size cells{(image.width + side - 1) / side, (image.height + side - 1) / side};
  HeatMap heat{cells,
               {0, 0, 1.0 * side * cells.width, 1.0 * side * cells.height},
               std::vector<float>(static_cast<size_t>(cells.width) * cells.height)};
  for (const ScoredBox& found : boxes) {
    const cv::Point2d place = centre_of(found.box) / side;
    heat.shares[std::min(cvFloor(place.y), cells.height - 1) * cells.width +
                std::min(cvFloor(place.x), cells.width - 1)] += 1 / static_cast<float>(boxes.size());
  }
  return heat;
}

}  // namespace

std::vector<Prediction> answer_with_objects(const outlining::ObjectFinder& finder, const slide::Slide& image,
                                            double mpp, const std::vector<Query>& queries, std::optional<int> count) {
  if (count < 1 && count) refuse("the number of boxes must be at least 1, not {}", *count);
  std::vector<objects::Sentence> sentences;
  for (const Query& query : queries) {
    if (sentences.emplace_back(objects::parse_sentence(query.text, finder.spec().taught_classes())).has_microns() &&
        mpp == 0)
      refuse(R"("{}" measures in microns, and the image's scale is unknown; give it as mpp)", query.text);
  }
  const objects::Findings findings{finder.spec().taught_classes(), finder.find_in_image(image, mpp)};
  objects::Selector selector(findings, {}, mpp);
  std::vector<Prediction> predictions;
  for (const objects::Sentence& sentence : sentences) {
    std::vector<size_t> kept = selector.select(sentence);
    std::ranges::stable_sort(kept, std::greater(), [&](size_t number) { return findings.objects[number].score; });
    if (count) kept.resize(std::min<size_t>(kept.size(), *count));
    Prediction& prediction = predictions.emplace_back();
    for (const size_t number : kept) {
      prediction.boxes.push_back({findings.objects[number].box, findings.objects[number].score});
      prediction.outlines.push_back(polygon_of(findings.objects[number]));
    }
    prediction.heat = density_of(prediction.boxes, image.size());
  }
  return predictions;
}

}  // namespace pathvg::infer
