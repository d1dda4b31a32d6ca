#include "apps/review/field_slide.h"

#include <nlohmann/json.hpp>

#include <ranges>

#include "base/geometry/geometry.h"
#include "data/objects/object_file.h"

namespace pathvg::review {
namespace {

constexpr size_t most_outlines = 6000;
constexpr size_t most_dots = 20'000;

Json outline_of(const objects::Object& object) {
  Json rings = Json::array();
  for (const Shape shape = object.shape(); const Ring& ring : shape.rings) {
    std::vector<double> corners;
    for (const auto& [x, y] : ring) corners.insert(corners.end(), {x, y});
    rings.push_back(corners);
  }
  return rings;
}

}  // namespace

FieldSlide::FieldSlide(const datasets::ProposalFolder& folder)
    : slide_(std::make_shared<slide::Slide>(folder.slide)),
      mpp_(folder.mpp),
      findings_(std::make_shared<objects::Findings>(objects::read_all_findings(folder.folder))),
      review_(std::make_shared<datasets::Review>(folder)),
      is_replaced_(findings_->classes.size()) {
  folder.check(*slide_);
}

double FieldSlide::field_side() const {
  constexpr double objects_across = 25;
  double sum = 0;
  double count = 0;
  for (const objects::Object& object : findings_->objects | std::views::take(10'000)) {
    if (object.kind != Kind::object) continue;
    sum += longer_side(object.box);
    ++count;
  }
  return std::max(300.0, count > 0 ? objects_across * sum / count : 0);
}

void FieldSlide::set_clicks(std::span<const objects::Click> clicks) {
  corrections_ = {clicks, *findings_, mpp_};
  names_.clear();
  for (const auto& [number, click] : corrections_.latest) names_[number] = click.text;
  for (const auto& [number, one] : datasets::decisions_on_objects(*review_, *findings_, corrections_)) {
    if (!one.decision.is_accepted() || one.changes_text) {
      names_[number] = one.decision.is_accepted() ? one.decision.text : "";
    } else if (names_.contains(number) && names_[number].empty()) {
      names_.erase(number);
    }
  }
}

void FieldSlide::set_namer(const std::optional<objects::Namer>& namer) {
  namer_ = namer;
  for (size_t number = 0; const objects::ObjectClass& one : findings_->classes)
    is_replaced_[number++] =
        namer && one.model == objects::clicked_model(findings_->classes) && namer->replaces(one, findings_->classes);
}

FieldSlide::Naming FieldSlide::naming_of(size_t number) const {
  if (const auto clicked = names_.find(number); clicked != names_.end()) return {&clicked->second, 0, true};
  const objects::Object& object = findings_->objects[number];
  if (!namer_ || !is_replaced_[object.class_number]) return {&findings_->classes[object.class_number].text};
  const auto [text, doubt] = namer_->guess(objects::describe(object));
  return {&namer_->texts()[text], doubt};
}

std::vector<objects::Example> FieldSlide::examples() const {
  std::vector<objects::Example> named;
  for (const auto& [number, click] : corrections_.latest) {
    if (!click.text.empty() && names_.at(number) == click.text)
      named.push_back({click.text, objects::describe(findings_->objects[number]), slide_->path()});
  }
  return named;
}

std::optional<FieldSlide::Target> FieldSlide::target_at(cv::Point2d place) const {
  const double reach = objects::click_reach(mpp_);
  for (const objects::Click& mark : corrections_.added) {
    if (cv::norm(mark.place - place) < reach / 2) return Target{mark.place, mark.text};
  }
  const std::optional<size_t> number = objects::objects_at({&place, 1}, *findings_, reach)[0];
  if (!number) return std::nullopt;
  return Target{objects::place_inside(findings_->objects[*number]), *naming_of(*number).text};
}

Json FieldSlide::objects_in(const Box& window) const {
  std::vector<size_t> numbers;
  for (size_t number = 0; number < findings_->objects.size(); ++number) {
    if (intersection(findings_->objects[number].box, window).area() > 0) numbers.push_back(number);
  }
  Json shown = Json::array();
  const size_t step = 1 + numbers.size() / most_dots;
  for (size_t index = 0; index < numbers.size(); index += step) {
    const objects::Object& object = findings_->objects[numbers[index]];
    const Naming naming = naming_of(numbers[index]);
    if (object.kind == Kind::tissue && numbers.size() > most_outlines) continue;
    shown.push_back({{"x", object.centre.x},
                     {"y", object.centre.y},
                     {"text", *naming.text},
                     {"clicked", naming.is_clicked},
                     {"rings", numbers.size() > most_outlines ? Json::array() : outline_of(object)}});
  }
  for (const objects::Click& mark : corrections_.added)
    shown.push_back(
        {{"x", mark.place.x}, {"y", mark.place.y}, {"text", mark.text}, {"clicked", true}, {"rings", Json::array()}});
  return shown;
}

std::map<std::string, size_t> FieldSlide::counts() const {
  std::map<const std::string*, size_t> by_address;
  for (size_t number = 0; number < findings_->objects.size(); ++number) {
    if (findings_->objects[number].kind != Kind::tissue) ++by_address[naming_of(number).text];
  }
  std::map<std::string, size_t> by_text;
  for (const auto& [text, count] : by_address) by_text[*text] += count;
  for (const objects::Click& mark : corrections_.added) ++by_text[mark.text];
  by_text.erase("");
  return by_text;
}

std::vector<cv::Point2d> FieldSlide::fields_by_doubt(double side) const {
  // An even sample of a large slide is enough to rank its fields.
  constexpr size_t most_judged = 200'000;
  struct Field {
    cv::Point2d sum;
    double count = 0;
    double doubt = 0;
    std::map<const std::string*, double> classes;
  };
  std::map<std::pair<int, int>, Field> fields;
  for (size_t number = 0; number < findings_->objects.size(); number += 1 + findings_->objects.size() / most_judged) {
    const objects::Object& object = findings_->objects[number];
    if (object.kind == Kind::tissue) continue;
    const Naming naming = naming_of(number);
    Field& field = fields[{cvFloor(object.centre.y / side), cvFloor(object.centre.x / side)}];
    field.sum += object.centre;
    ++field.count;
    // Without a namer, each further object of a class adds less.
    field.doubt += namer_ ? naming.doubt : 1 / ++field.classes[naming.text];
  }
  std::multimap<double, cv::Point2d, std::greater<>> ranked;
  for (const auto& [place, field] : fields) ranked.emplace(field.doubt, field.sum / field.count);
  std::vector<cv::Point2d> middles;
  for (const auto& [doubt, middle] : ranked) middles.push_back(middle);
  return middles;
}

}  // namespace pathvg::review
