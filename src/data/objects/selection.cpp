#include "data/objects/selection.h"

#include "base/geometry/polygons.h"

namespace pathvg::objects {

std::vector<size_t> Selector::numbers_called(const std::string& name) const {
  std::vector<bool> is_meant;
  for (const ObjectClass& one : findings_->classes)
    is_meant.push_back(name.empty() ? one.kind == Kind::tissue : one.is_called(name));
  std::vector<size_t> numbers;
  for (size_t number = 0; number < findings_->objects.size(); ++number) {
    if (is_meant[findings_->objects[number].class_number]) numbers.push_back(number);
  }
  return numbers;
}

std::vector<Shape> Selector::outlines_called(const std::string& name) const {
  std::vector<Shape> shapes;
  for (const Region& outline : outlines_) {
    if (!name.empty() && text::text_key(outline.text) == text::text_key(name))
      std::ranges::move(repaired(outline), std::back_inserter(shapes));
  }
  return shapes;
}

ShapeIndex& Selector::index_of(const std::string& name) {
  if (const auto found = indices_.find(name); found != indices_.end()) return found->second;
  const std::vector<Object>& objects = findings_->objects;
  const std::vector<Shape> drawn = outlines_called(name);
  const auto shape_of = [&objects, drawn](size_t id) {
    return id < objects.size() ? objects[id].shape() : drawn[id - objects.size()];
  };
  ShapeIndex& index = indices_.emplace(name, shape_of).first->second;
  for (const size_t number : numbers_called(name)) index.add(number, objects[number].box);
  for (size_t number = objects.size(); const Shape& shape : drawn) index.add(number++, shape.box);
  return index;
}

bool Selector::holds(const Clause& clause, size_t number) {
  const Object& object = findings_->objects[number];
  if (clause.test == Clause::Test::measurement) {
    const double value = object.measurements[clause.measure];
    return clause.is_reversed ? value < clause.amount : value > clause.amount;
  }
  const double distance = clause.test == Clause::Test::distance ? clause.amount / mpp_ : 0;
  return index_of(clause.other).find(object.centre, distance, number).has_value() != clause.is_reversed;
}

std::vector<size_t> Selector::select(const Sentence& sentence) {
  std::vector<size_t> numbers = numbers_called(sentence.subject);
  for (const Clause& clause : sentence.clauses)
    std::erase_if(numbers, [&](size_t number) { return !holds(clause, number); });
  return numbers;
}

void Selector::for_each_shape(const std::string& name, const std::function<void(const Shape&)>& visit) const {
  for (const size_t number : numbers_called(name)) visit(findings_->objects[number].shape());
  std::ranges::for_each(outlines_called(name), visit);
}

std::optional<size_t> Selector::parent_of(size_t object) {
  const Object& child = findings_->objects[object];
  return child.kind == Kind::tissue ? std::nullopt : index_of("").find(child.centre, 0);
}

}  // namespace pathvg::objects
