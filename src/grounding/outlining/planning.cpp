#include "grounding/outlining/planning.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

#include "base/core/fail.h"
#include "base/core/median.h"
#include "base/geometry/box_index.h"
#include "data/metrics/object_scores.h"

namespace pathvg::outlining {
namespace {

using datasets::LabelledImage;

constexpr size_t most_object_classes = 100;

double scale_of(const LabelledImage& image) { return image.mpp > 0 ? image.mpp : metrics::assumed_mpp; }

bool is_outlined(const LabelledImage& image) {
  return std::ranges::any_of(image.regions,
                             [](const Region& one) { return one.kind == Kind::object && !one.rings.empty(); });
}

std::vector<objects::ObjectClass> classes_in(const std::vector<LabelledImage>& images, bool has_outlines) {
  std::map<std::string, objects::ObjectClass> by_key;
  for (const LabelledImage& image : images) {
    for (const Region& region : image.regions) {
      const Kind kind = region.kind == Kind::tissue ? Kind::tissue : has_outlines ? Kind::object : Kind::point;
      if (by_key.try_emplace(text::text_key(region.text), region.text, kind).first->second.kind != kind)
        refuse(R"("{}" names both tissue and objects; give one of them another phrase)", region.text);
    }
  }
  if (by_key.size() > most_object_classes)
    refuse("has {} different texts, and an objects model takes at most {} classes; for sentences, train a dense model",
           by_key.size(), most_object_classes);
  std::vector<objects::ObjectClass> classes;
  for (const auto& [key, one] : by_key) classes.push_back(one);
  const auto tissue =
      std::ranges::stable_partition(classes, [](const objects::ObjectClass& one) { return one.kind != Kind::tissue; });
  if (tissue.size() == 1)
    refuse(
        R"("{}" is the only class of tissue, so all tissue would get it; label some of the rest too, such as "Other")",
        tissue[0].text);
  return classes;
}

/// A pixel has one object. A class whose outlines mostly hold others is tissue that was not imported as such.
void refuse_nested_classes(const std::vector<LabelledImage>& images) {
  std::map<std::string, int> balance;
  for (const LabelledImage& image : images) {
    BoxIndex index;
    for (size_t i = 0; i < image.regions.size(); ++i) index.insert(image.regions[i].box, i);
    for (const Region& outer : image.regions) {
      if (outer.kind != Kind::object || outer.rings.empty()) continue;
      const auto is_held = [&](size_t i) {
        const Region& inner = image.regions[i];
        return inner.kind != Kind::tissue && 10 * inner.box.area() < outer.box.area() &&
               outer.contains(centre_of(inner.box));
      };
      balance[outer.text] += std::ranges::any_of(index.near(outer.box), is_held) ? 1 : -1;
    }
  }
  for (const auto& [text, surplus] : balance) {
    if (surplus > 0)
      refuse(R"(the outlines of "{0}" hold other objects; import them with --tissue "{0}", or train a model for each)",
             text);
  }
}

/// In microns. Points give no size, so theirs is judged from their spacing, up to that of a large nucleus.
double typical_side_um(const std::vector<LabelledImage>& images) {
  constexpr double widest_point_um = 7;
  constexpr size_t points_tried = 50;
  std::vector<double> sides;
  std::vector<double> of_points;
  for (const LabelledImage& image : images) {
    for (size_t tried = 0; const Region& region : image.regions) {
      if (region.kind == Kind::object) sides.push_back(std::sqrt(region.area()) * scale_of(image));
      if (region.kind != Kind::point || ++tried > points_tried) continue;
      double nearest = HUGE_VAL;
      for (const Region& other : image.regions) {
        if (&other != &region) nearest = std::min(nearest, cv::norm(centre_of(other.box) - centre_of(region.box)));
      }
      of_points.push_back(std::clamp(0.7 * nearest * scale_of(image), 4 * scale_of(image),
                                     std::max(widest_point_um, 4 * scale_of(image))));
    }
  }
  if (sides.empty()) sides = of_points;
  return median_of(sides);
}

/// A nucleus needs about twelve pixels across. A larger object gets more, since more is to be seen in it.
double scale_for(double side_um, double image_mpp, bool has_outlines) {
  constexpr double tissue_mpp = 2;
  if (side_um == 0) return std::max(tissue_mpp, image_mpp);
  return std::max(0.12 * std::pow(side_um, 0.75), has_outlines ? image_mpp / 1.6 : image_mpp);
}

ImageObjects within_limits(ImageObjects found, const objects::Limits& limits, const ObjectSpec& spec,
                           const std::vector<LabelledImage>& images) {
  for (size_t image = 0; image < images.size(); ++image) {
    const double least_area = limits.least_area * std::pow(spec.mpp / scale_of(images[image]), 2);
    std::erase_if(found[image], [&](const objects::Object& one) {
      return one.kind != Kind::tissue &&
             (one.score < limits.least_score || (one.kind == Kind::object && one.area < least_area));
    });
  }
  return found;
}

/// Among limits that outline about equally well, those that count best win. Points judge only where there is no
/// outline, since they often leave out faint objects, and would raise the limits.
double merit_of(const ImageObjects& found, const ObjectSpec& spec, const std::vector<LabelledImage>& images) {
  metrics::ObjectScores scores({spec.classes.begin(), spec.classes.begin() + spec.object_classes()});
  const bool has_outlines = !spec.gives_points() && std::ranges::any_of(images, is_outlined);
  for (size_t image = 0; image < images.size(); ++image) {
    if (!has_outlines || is_outlined(images[image]) || images[image].regions.empty())
      scores.add(images[image], found[image]);
  }
  const Json json = scores.to_json();
  return json.value("PQ", 0.0) + json.value("point_F1", 0.0) - 0.1 * json.value("count_error", 0.0);
}

}  // namespace

bool shows_background(const LabelledImage& image, const ObjectSpec& spec) {
  bool is_labelled =
      std::ranges::any_of(image.regions, [](const Region& region) { return region.kind != Kind::tissue; });
  for (const objects::ObjectClass& one : std::span(spec.classes).first(spec.object_classes())) {
    if (image.unlabelled.contains(text::text_key(one.text))) return false;
    is_labelled |= image.absent.contains(text::text_key(one.text));
  }
  return is_labelled;
}

ObjectSpec plan_model(const std::vector<LabelledImage>& images, double mpp, const ObjectSpec* earlier) {
  const auto unscaled = std::ranges::find(images, 0.0, &LabelledImage::mpp);
  if (unscaled != images.end() && std::ranges::count(images, 0.0, &LabelledImage::mpp) < std::ssize(images))
    refuse("{} has no mpp, although other images have one; import it with --mpp", unscaled->name);
  bool has_outlines = false;
  std::vector<double> scales;
  for (const LabelledImage& image : images) {
    has_outlines |= is_outlined(image);
    scales.push_back(scale_of(image));
  }
  ObjectSpec spec{.classes = classes_in(images, has_outlines),
                  .image_mpp = unscaled == images.end() ? median_of(scales) : 0};
  if (spec.classes.empty()) refuse("has no outline, point or class mask to learn from");
  refuse_nested_classes(images);
  if (spec.object_classes() > 0 &&
      std::ranges::none_of(images, [&](const LabelledImage& image) { return shows_background(image, spec); }))
    refuse(
        "no image has all the classes of objects labelled, so nothing shows what background is; give the rounds the "
        "same phrases");
  const double side_um = typical_side_um(images);
  spec.mpp = mpp > 0 ? mpp : scale_for(side_um, median_of(scales), has_outlines);
  if (mpp == 0 && earlier != nullptr && std::abs(std::log2(earlier->mpp / spec.mpp)) < 1) spec.mpp = earlier->mpp;
  spec.typical_side = side_um / spec.mpp;
  spec.limits = {.least_area = spec.typical_side * spec.typical_side / 8, .least_score = 0.7};
  return spec;
}

std::pair<objects::Limits, ImageObjects> fit_limits(const ObjectSpec& spec, const std::vector<LabelledImage>& images,
                                                    const std::function<ImageObjects(const objects::Limits&)>& find) {
  if (spec.object_classes() == 0) return {spec.limits, find(spec.limits)};
  constexpr std::array scores{0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85};
  constexpr std::array shares_of_typical_area{0.03, 0.06, 0.1, 0.15, 0.2, 0.3};
  const double typical_area = spec.typical_side * spec.typical_side;
  std::pair<objects::Limits, ImageObjects> best;
  double best_merit = -HUGE_VAL;
  for (const double dip : {0.15, 0.25, 0.35}) {
    // The score and the area only remove objects, so one pass serves for all their values.
    const ImageObjects all =
        find({shares_of_typical_area[0] * typical_area, scores[0], spec.limits.least_tissue_area, dip});
    objects::Limits own{shares_of_typical_area[spec.gives_points() ? 0 : 2] * typical_area, 0.7,
                        spec.limits.least_tissue_area, dip};
    double own_merit = -HUGE_VAL;
    const auto consider = [&](double area, double score) {
      const objects::Limits limits{area, score, own.least_tissue_area, dip};
      ImageObjects kept = within_limits(all, limits, spec, images);
      const double merit = merit_of(kept, spec, images);
      if (merit > own_merit) std::tie(own, own_merit) = std::pair(limits, merit);
      if (merit > best_merit) std::tie(best, best_merit) = std::pair(std::pair(limits, std::move(kept)), merit);
    };
    for (const double score : scores) consider(own.least_area, score);
    for (const double share :
         std::span(shares_of_typical_area).first(spec.gives_points() ? 0 : shares_of_typical_area.size()))
      consider(share * typical_area, own.least_score);
  }
  return best;
}

}  // namespace pathvg::outlining
