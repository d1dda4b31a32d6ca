#include "data/objects/corrections.h"

#include <algorithm>
#include <numeric>

#include "base/core/median.h"
#include "base/geometry/patch.h"

namespace pathvg::objects {

int clicked_model(std::span<const ObjectClass> classes) {
  const auto first = std::ranges::find_if(classes, [](const ObjectClass& one) { return one.kind != Kind::tissue; });
  return first == classes.end() ? -1 : first->model;
}

std::vector<std::optional<size_t>> objects_at(std::span<const cv::Point2d> places, const Findings& findings,
                                              double reach) {
  std::vector<size_t> from_top(places.size());
  std::iota(from_top.begin(), from_top.end(), 0);
  const auto height = [&](size_t place) { return places[place].y; };
  std::ranges::sort(from_top, {}, height);
  const int model = clicked_model(findings.classes);
  std::vector<std::optional<size_t>> found(places.size());
  std::vector<double> distances(places.size(), reach);
  for (size_t number = 0; number < findings.objects.size() && !places.empty(); ++number) {
    const Object& object = findings.objects[number];
    if (object.kind == Kind::tissue || findings.classes[object.class_number].model != model) continue;
    const Box& box = object.box;
    for (auto place = std::ranges::lower_bound(from_top, box.y1 - reach, {}, height);
         place != from_top.end() && height(*place) <= box.y2 + reach; ++place) {
      const cv::Point2d point = places[*place];
      if (point.x < box.x1 - reach || point.x > box.x2 + reach) continue;
      const double distance = object.shape().contains(point) ? -1 : cv::norm(point - object.centre);
      if (distance < distances[*place]) std::tie(distances[*place], found[*place]) = std::pair(distance, number);
    }
  }
  return found;
}

double typical_area(const Findings& findings) {
  constexpr size_t enough = 10'000;
  const int model = clicked_model(findings.classes);
  std::vector<double> areas;
  for (size_t number = 0; number < findings.objects.size() && areas.size() < enough; ++number) {
    const Object& object = findings.objects[number];
    if (object.kind != Kind::tissue && findings.classes[object.class_number].model == model)
      areas.push_back(object.area);
  }
  return median_of(std::move(areas));
}

cv::Point2d place_inside(const Object& object) {
  const Shape shape = object.shape();
  const Patch pixels = shape.contains(object.centre) ? Patch() : pixels_of(shape);
  if (pixels.empty()) return object.centre;
  const Run longest = std::ranges::max(pixels, {}, [](const Run& run) { return run.x2 - run.x1; });
  return {(longest.x1 + longest.x2) / 2.0, longest.y + 0.5};
}

Corrections::Corrections(std::span<const Click> clicks, const Findings& findings, double mpp) {
  std::vector<cv::Point2d> places;
  std::ranges::transform(clicks, std::back_inserter(places), &Click::place);
  const std::vector<std::optional<size_t>> numbers = objects_at(places, findings, click_reach(mpp));
  // A point is taken for a small cell.
  const auto size_of = [&](double area) { return area > 0 ? area : std::pow(click_reach(mpp), 2); };
  const double own_size = size_of(typical_area(findings));
  for (size_t index = 0; const Click& click : clicks) {
    const std::optional<size_t> number = numbers[index++];
    const bool is_addition = click.action == Click::Action::add;
    // The page puts each click inside its object, so one beside an outline was on an object that is gone.
    const bool is_on_object = number && (findings.objects[*number].shape().contains(click.place) ||
                                         (findings.objects[*number].kind == Kind::point && !is_addition));
    const bool is_on_removed = is_on_object && latest.contains(*number) && latest[*number].text.empty();
    const auto mark = std::ranges::find_if(
        added, [&](const Click& other) { return cv::norm(other.place - click.place) < click_reach(mpp) / 2; });
    const double ratio = size_of(click.typical_area) / own_size;
    const bool is_of_other_objects = std::max(ratio, 1 / ratio) > 10;
    if (is_of_other_objects || (!is_on_object && !is_addition && mark == added.end())) {
      ++unused;
    } else if (mark != added.end() && click.action == Click::Action::remove) {
      added.erase(mark);
    } else if (mark != added.end()) {
      mark->text = click.text;
    } else if (is_addition && (!is_on_object || is_on_removed)) {
      added.push_back(click);
    } else if (number) {
      // Another model may have found what the first one missed, and that is still only one object.
      latest[*number] = click;
    }
  }
}

void Corrections::apply(Findings& findings, double mpp) const {
  const Kind kind = std::ranges::find(findings.classes, clicked_model(findings.classes), &ObjectClass::model)->kind;
  for (const auto& [number, click] : latest) {
    Object& object = findings.objects[number];
    object.verdict = click.text.empty() ? Verdict::rejected : Verdict::accepted;
    if (!click.text.empty()) object.class_number = findings.number_of(click.text, kind);
  }
  for (const Click& click : added) {
    Object mark{.score = 1, .class_number = findings.number_of(click.text, kind), .verdict = Verdict::accepted};
    mark.measurements.fill(NAN);
    mark.set_shape(Shape::point(click.place), mpp);
    findings.objects.push_back(std::move(mark));
  }
}

}  // namespace pathvg::objects
