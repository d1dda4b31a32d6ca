#include "data/objects/object.h"

#include <nlohmann/json.hpp>
#include <opencv2/imgproc.hpp>

#include "base/core/fail.h"

namespace pathvg::objects {
namespace {

constexpr double steps_in_a_pixel = 32;

/// Seven bits to a byte, with the sign in the lowest bit, so that a short step takes one byte.
void put_step(int64_t step, std::string& bytes) {
  uint64_t rest = step < 0 ? 2 * static_cast<uint64_t>(-step) - 1 : 2 * static_cast<uint64_t>(step);
  for (; rest >= 128; rest /= 128) bytes += static_cast<char>(128 + rest % 128);
  bytes += static_cast<char>(rest);
}

int64_t get_step(std::string_view& bytes) {
  int64_t rest = 0;
  for (int64_t weight = 1; !bytes.empty() && weight < int64_t{1} << 42; weight *= 128) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    rest += weight * (byte % 128);
    if (byte < 128) return rest % 2 == 0 ? rest / 2 : -(rest + 1) / 2;
  }
  refuse("a stored outline is damaged");
}

/// The axes are those of the ellipse with the same second moments.
void measure(const Shape& shape, double mpp, Object& object) {
  cv::Matx22d spread;
  double perimeter = 0;
  double hull_area = 0;
  for (const Ring& ring : shape.rings.empty() ? Shape::rectangle(shape.box).rings : shape.rings) {
    std::vector<cv::Point2f> corners;
    for (const cv::Point2d& corner : ring) corners.emplace_back(corner - object.centre);
    const cv::Moments moments = cv::moments(corners);
    const bool is_hole = perimeter > 0;
    spread += (is_hole ? -1 : 1) * cv::Matx22d(moments.m20, moments.m11, moments.m11, moments.m02);
    perimeter += cv::arcLength(corners, true);
    if (is_hole) continue;
    std::vector<cv::Point2f> hull;
    cv::convexHull(corners, hull);
    hull_area = cv::contourArea(hull);
  }
  const double mean = cv::trace(spread) / 2;
  const double difference = std::hypot((spread(0, 0) - spread(1, 1)) / 2, spread(0, 1));
  const auto axis = [&](double moment) { return 4 * std::sqrt(std::max(moment, 0.0) / object.area); };
  const double scale = mpp > 0 ? mpp : NAN;
  const std::array values{object.area * scale * scale, perimeter * scale, axis(mean + difference) * scale,
                          axis(mean - difference) * scale, std::min(1.0, object.area / hull_area)};
  std::ranges::transform(values, object.measurements.begin(), [](double value) { return static_cast<float>(value); });
}

constexpr std::array kind_names{"object", "point", "tissue"};

}  // namespace

Shape Object::shape() const {
  Shape whole{box, {}, kind};
  cv::Point2l corner;
  for (std::string_view rest = corners; !rest.empty();) {
    const int64_t count = get_step(rest);
    if (count < 3 || count > std::ssize(rest)) refuse("a stored outline is damaged");
    for (cv::Point2d& place : whole.rings.emplace_back(count)) {
      corner.x += get_step(rest);
      corner.y += get_step(rest);
      place = cv::Point2d(corner) / steps_in_a_pixel;
    }
  }
  return whole;
}

void Object::set_shape(const Shape& shape, double mpp) {
  box = shape.box;
  kind = shape.kind;
  centre = shape.centroid();
  area = kind == Kind::point ? 0 : shape.area();
  corners.clear();
  cv::Point2l last;
  for (const Ring& ring : shape.rings) {
    put_step(std::ssize(ring), corners);
    for (const cv::Point2d& place : ring) {
      const cv::Point2l corner(std::llround(place.x * steps_in_a_pixel), std::llround(place.y * steps_in_a_pixel));
      put_step(corner.x - last.x, corners);
      put_step(corner.y - last.y, corners);
      last = corner;
    }
  }
  corners.shrink_to_fit();
  std::fill_n(measurements.begin(), hematoxylin, NAN);
  if (area > 0) measure(shape, mpp, *this);
}

Json classes_to_json(const std::vector<ObjectClass>& classes) {
  Json list = Json::array();
  for (const auto& [text, kind, all_text, validation, model] : classes) {
    list.push_back({{"text", text}, {"kind", kind_names[static_cast<size_t>(kind)]}, {"all_text", all_text}});
    if (validation)
      list.back()["validation"] = {{"threshold", validation->value},
                                   {"precision", validation->precision},
                                   {"recall", validation->recall},
                                   {"targets", validation->targets}};
  }
  return list;
}

std::vector<ObjectClass> classes_from_json(const Json& list) {
  std::vector<ObjectClass> classes;
  for (const Json& json : list) {
    const auto* kind = std::ranges::find(kind_names, json.at("kind").get<std::string>());
    if (kind == kind_names.end()) refuse("{} is no kind of class", excerpt(json["kind"]));
    classes.push_back({json.at("text"), static_cast<Kind>(kind - kind_names.begin()), json.at("all_text")});
    if (const Json scores = json.value("validation", Json()); !scores.is_null())
      classes.back().validation = {scores.at("threshold"), scores.at("precision"), scores.at("recall"),
                                   scores.at("targets")};
  }
  return classes;
}

void Findings::append(Findings other) {
  for (Object& object : other.objects) object.class_number += static_cast<int>(classes.size());
  for (ObjectClass& one : other.classes) one.model = classes.empty() ? 0 : classes.back().model + 1;
  std::ranges::move(other.classes, std::back_inserter(classes));
  // The longer list stays where it is, so that memory never holds two copies of it.
  if (objects.size() < other.objects.size()) std::swap(objects, other.objects);
  std::ranges::move(other.objects, std::back_inserter(objects));
}

int Findings::number_of(const std::string& text, Kind kind) {
  const auto same =
      std::ranges::find(classes, text::text_key(text), [](const ObjectClass& one) { return text::text_key(one.text); });
  const auto number = static_cast<int>(same - classes.begin());
  const auto alike = std::ranges::find(classes, kind, &ObjectClass::kind);
  if (same == classes.end())
    classes.push_back(alike == classes.end() ? ObjectClass{text, kind}
                                             : ObjectClass{text, kind, alike->all_text, {}, alike->model});
  return number;
}

}  // namespace pathvg::objects
