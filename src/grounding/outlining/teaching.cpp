#include "grounding/outlining/teaching.h"

#include <nlohmann/json.hpp>

#include "base/core/observer.h"
#include "base/core/progress.h"
#include "data/objects/corrections.h"
#include "data/slide/scale.h"
#include "ml/nn/checkpoint_file.h"

namespace pathvg::outlining {
namespace {

void match_on_slide(const ObjectFinder& finder, const std::vector<const datasets::Annotation*>& rows,
                    MatchedExamples& matched) {
  const slide::Slide slide(rows[0]->file);
  const slide::SlideScale scale = slide::find_scale(slide, rows[0]->mpp);
  const double mpp = finder.spec().image_mpp > 0 ? scale.required(slide) : scale.mpp;
  std::vector<cv::Point2d> places;
  for (const datasets::Annotation* row : rows) places.push_back(row->centroid());
  const double typical_side = finder.spec().typical_side * finder.spec().mpp / (mpp > 0 ? mpp : 0.5);
  // An object may reach into the next tile.
  const double margin = 3 * typical_side;
  const auto is_near = [&](const slide::Window& tile) {
    const Shape around{{tile.x - margin, tile.y - margin, tile.br().x + margin, tile.br().y + margin}};
    return std::ranges::any_of(places, [&](cv::Point2d place) { return around.contains(place); });
  };
  Found found = finder.find(slide, {mpp, scale.mpp > 0, is_near});
  if (!found.unreadable.empty()) refuse("{}", found.unreadable[0].second);
  const objects::Findings findings{finder.spec().taught_classes(), std::move(found.objects)};
  std::map<size_t, std::string> named;
  for (size_t index = 0;
       const std::optional<size_t> number : objects::objects_at(places, findings, objects::click_reach(mpp))) {
    const datasets::Annotation& row = *rows[index++];
    const bool is_area = std::sqrt(row.area()) > 8 * typical_side;
    if (!is_area) matched.given.push_back(row.expressions[0]);
    if (is_area) {
      matched.unmatched.emplace_back(row, "it is far larger than one object");
    } else if (!number) {
      matched.unmatched.emplace_back(row, slide.bounds().contains(row.centroid()) ? "the model finds no object there"
                                                                                  : "it lies outside the image");
    } else if (const auto [earlier, is_new] = named.emplace(*number, row.expressions[0]); !is_new) {
      matched.unmatched.emplace_back(row, fmt::format("its object is already an example of {}", earlier->second));
    } else {
      matched.examples.push_back(
          {row.expressions[0], objects::describe(findings.objects[*number]), row.group.empty() ? row.file : row.group});
    }
  }
}

}  // namespace

MatchedExamples match_examples(const ObjectFinder& finder, const std::vector<datasets::Annotation>& rows) {
  if (finder.spec().object_classes() == 0)
    refuse("this model finds only tissue, and examples name objects; train on outlines of tissue instead");
  std::map<std::string, std::vector<const datasets::Annotation*>> by_file;
  for (const datasets::Annotation& row : rows) by_file[row.file].push_back(&row);
  MatchedExamples matched;
  Progress progress({"outlining", "images", std::ssize(by_file)});
  for (int64_t done = 0; const auto& [file, own] : by_file) {
    stop_if_asked();
    match_on_slide(finder, own, matched);
    progress.update(++done);
  }
  return matched;
}

void write_taught_model(const fs::path& checkpoint, const objects::Namer& namer, const fs::path& file) {
  tensors::Safetensors contents = nn::read_checkpoint(nn::checkpoint_file(checkpoint));
  ObjectSpec spec = ObjectSpec::from_metadata(contents.metadata);
  spec.namer = namer;
  std::ignore = spec.taught_classes();  // It refuses a text that is a class of tissue.
  // The run's state and its paths are of no use to whoever gets the taught model.
  std::erase_if(contents.tensors, [](const auto& entry) { return !entry.first.starts_with("model."); });
  contents.metadata = spec.to_metadata();
  tensors::write_safetensors(file, contents);
}

}  // namespace pathvg::outlining
