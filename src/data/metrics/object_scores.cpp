#include "data/metrics/object_scores.h"

#include <algorithm>
#include <numeric>

#include "base/geometry/patch.h"
#include "data/metrics/intervals.h"

namespace pathvg::metrics {
namespace {

using objects::Object;
using objects::ObjectClass;

constexpr double point_reach_um = 3;

bool has_kind(std::span<const ObjectClass> classes, Kind kind) {
  return std::ranges::count(classes, kind, &ObjectClass::kind) > 0;
}

/// Whether somebody has said that no such object is there, if none of the labels matches it.
bool can_be_false(const Object& object, const datasets::LabelledImage& image, const std::string& text) {
  const auto holds = [&](const Box& box) { return Shape{box}.contains(object.centre); };
  if (std::ranges::any_of(image.rejected, holds)) return true;
  return std::ranges::none_of(image.unknown, holds) &&
         (image.unlabelled.empty() || !image.unlabelled.contains(text::text_key(text)));
}

std::vector<Pair> match_either(const TrueObjects& truth, const FoundObjects& found, const ImageMatch& how) {
  return how.by_points ? match_points(truth, found, how.reach) : match_outlines(overlaps_between(truth, found));
}

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::string shown(const Json& value) {
  if (value.is_null()) return "";
  return value.is_number_float() ? fmt::format("{:.1f}", 100 * value.get<double>()) : value.dump();
}

}  // namespace

ImageMatch::ImageMatch(const datasets::LabelledImage& image, std::span<const Object> all,
                       std::span<const ObjectClass> classes)
    : by_points(has_kind(classes, Kind::point)), reach(point_reach_um / (image.mpp > 0 ? image.mpp : assumed_mpp)) {
  if (!by_points && !has_kind(classes, Kind::object)) return;
  for (const Region& region : image.regions) {
    if (region.kind != Kind::tissue) truth.push_back(&region);
    by_points |= region.kind == Kind::point;
  }
  // An image with nothing but tissue says nothing of objects.
  if (truth.empty() && !image.regions.empty() && image.absent.empty()) return;
  for (const Object& object : all) {
    if (object.kind != Kind::tissue) found.push_back(&object);
  }
  pairs = match_either(truth, found, *this);
  std::set<const Object*> matched;
  for (const Pair& pair : pairs) matched.insert(found[pair.found]);
  const auto is_unjudged = [&](const Object* one) {
    return !matched.contains(one) && !can_be_false(*one, image, classes[one->class_number].text);
  };
  if (std::erase_if(found, is_unjudged) > 0) pairs = match_either(truth, found, *this);
}

void Panoptic::add(size_t true_count, size_t found_count, const std::vector<Pair>& pairs) {
  targets += true_count;
  found += found_count;
  hits += pairs.size();
  for (const Pair& pair : pairs) iou_sum += pair.iou;
}

double ImageScore::overall() const {
  std::vector<double> parts;
  if (objects.targets + objects.found > 0) parts.push_back(by_points ? objects.f1() : objects.quality());
  if (labelled_pixels > 0) parts.push_back(right_pixels / labelled_pixels);
  return parts.empty() ? 1 : mean_of(parts);
}

ObjectScores::ObjectScores(std::vector<ObjectClass> classes) : classes_(std::move(classes)) {
  for (const ObjectClass& one : classes_) {
    numbers_.emplace(text::text_key(one.text), texts_.size());
    texts_.push_back({one.text});
  }
}

size_t ObjectScores::number_of(const std::string& text) {
  const auto [entry, is_new] = numbers_.emplace(text::text_key(text), texts_.size());
  if (is_new) texts_.push_back({text});
  return entry->second;
}

void ObjectScores::add(const datasets::LabelledImage& image, std::span<const Object> found) {
  images_.push_back({image.group});
  add_objects(ImageMatch(image, found, classes_));
  if (has_kind(classes_, Kind::tissue)) add_tissue(image, found);
}

void ObjectScores::add_objects(const ImageMatch& match) {
  images_.back().by_points = match.by_points;
  images_.back().objects.add(match.truth.size(), match.found.size(), match.pairs);
  std::map<size_t, std::pair<TrueObjects, FoundObjects>> by_text;
  std::vector<size_t> true_texts;
  for (const Region* region : match.truth)
    by_text[true_texts.emplace_back(number_of(region->text))].first.push_back(region);
  for (const Object* object : match.found) by_text[object->class_number].second.push_back(object);
  for (const auto& [text, sides] : by_text) {
    const auto& [truth, found] = sides;
    (match.by_points ? texts_[text].points : texts_[text].outlines)
        .add(truth.size(), found.size(), match_either(truth, found, match));
    named_[{text, nothing}] += static_cast<double>(truth.size());
    named_[{nothing, text}] += static_cast<double>(found.size());
  }
  for (const Pair& pair : match.pairs) {
    const size_t given = match.found[pair.found]->class_number;
    ++named_[{true_texts[pair.truth], given}];
    --named_[{true_texts[pair.truth], nothing}];
    --named_[{nothing, given}];
  }
}

void ObjectScores::add_tissue(const datasets::LabelledImage& image, std::span<const Object> found) {
  const cv::Rect window(0, 0, image.size.width, image.size.height);
  std::map<size_t, std::vector<Run>> truth;
  std::map<size_t, std::vector<Run>> given;
  for (const Region& region : image.regions) {
    if (region.kind == Kind::tissue)
      std::ranges::copy(pixels_of(region, window), std::back_inserter(truth[number_of(region.text)]));
  }
  for (const Object& object : truth.empty() ? found.first(0) : found) {
    if (object.kind == Kind::tissue)
      std::ranges::copy(pixels_of(object.shape(), window), std::back_inserter(given[object.class_number]));
  }
  for (auto& [text, runs] : given) runs = merged(std::move(runs));
  for (auto& [text, runs] : truth) {
    Patch rest = merged(std::move(runs));
    images_.back().labelled_pixels += area_of(rest);
    for (const auto& [other, pixels] : given) {
      const double shared = area_of(common(rest, pixels));
      pixels_[{text, other}] += shared;
      if (other == text) images_.back().right_pixels += shared;
      rest = without(rest, pixels);
    }
    pixels_[{text, nothing}] += area_of(rest);
  }
}

std::map<std::string, std::vector<double>> ObjectScores::image_figures() const {
  std::map<std::string, std::vector<double>> figures;
  for (const ImageScore& image : images_) {
    const Panoptic& counts = image.objects;
    if (!image.by_points && counts.targets + counts.found > 0) {
      figures["PQ"].push_back(counts.quality());
      figures["F1"].push_back(counts.f1());
    }
    if (counts.targets > 0)
      figures["count_error"].push_back(
          std::abs(static_cast<double>(counts.found) / static_cast<double>(counts.targets) - 1));
  }
  return figures;
}

Json ObjectScores::figures_of(size_t text) const {
  const auto& [name, outlines, points] = texts_[text];
  const Counts all{outlines.found + points.found, outlines.hits + points.hits, outlines.targets + points.targets};
  Json json = Json::object();
  if (outlines.targets > 0)
    json.update({{"PQ", outlines.quality()}, {"F1", outlines.f1()}, {"class_PQ", outlines.quality()}});
  if (points.targets > 0) json["point_F1"] = points.f1();
  if (all.targets + all.found > 0)
    json.update(
        {{"targets", all.targets}, {"found", all.found}, {"precision", all.precision()}, {"recall", all.recall()}});
  double labelled = 0;
  double either = 0;
  for (const auto& [texts, pixels] : pixels_) {
    if (texts.first == text) labelled += pixels;
    if (texts.first == text || texts.second == text) either += pixels;
  }
  if (labelled > 0) json["mIoU"] = (pixels_.contains({text, text}) ? pixels_.at({text, text}) : 0) / either;
  return json;
}

Json ObjectScores::to_json() const {
  Json json = {{"count", images_.size()}};
  auto figures = image_figures();
  Json by_text = Json::object();
  bool knows_a_label = false;
  for (size_t text = 0; text < texts_.size(); ++text) {
    const Json own = by_text[texts_[text].text] = figures_of(text);
    knows_a_label |= text < classes_.size() && own.value("targets", 0) > 0;
    for (const auto& [key, mean] :
         {std::pair{"class_PQ", "class_PQ"}, {"point_F1", "class_point_F1"}, {"mIoU", "mIoU"}}) {
      if (own.contains(key)) figures[mean].push_back(own[key]);
    }
  }
  Counts points;
  Counts all;
  for (const ImageScore& image : images_) {
    const auto add = [&](Counts& sum) {
      sum = {sum.found + image.objects.found, sum.hits + image.objects.hits, sum.targets + image.objects.targets};
    };
    add(all);
    if (image.by_points) add(points);
  }
  if (points.targets > 0) figures["point_F1"] = {points.f1()};
  double right = 0;
  for (const auto& [texts, count] : named_) right += texts.first == texts.second ? count : 0;
  if (all.hits > 0) figures["named_rightly"] = {right / static_cast<double>(all.hits)};
  // Labels in other words than the model's can say where objects are, but not whether they are named rightly.
  for (const char* key : {"class_PQ", "class_point_F1", "named_rightly"}) {
    if (!knows_a_label) figures.erase(key);
  }
  for (Json& own : by_text) {
    for (const char* key : {"precision", "recall", "F1", "PQ", "class_PQ", "point_F1"}) {
      if (!knows_a_label) own.erase(key);
    }
  }
  for (const char* key :
       {"PQ", "F1", "class_PQ", "point_F1", "class_point_F1", "named_rightly", "count_error", "mIoU"}) {
    if (figures.contains(key)) json[key] = mean_of(figures[key]);
  }
  if (all.targets + all.found > 0) json.update({{"targets", all.targets}, {"found", all.found}, {"hits", all.hits}});
  json["by_text"] = by_text;
  return json;
}

Json ObjectScores::intervals() const {
  std::vector<std::string> groups;
  for (const ImageScore& image : images_) {
    if (!image.by_points && image.objects.targets + image.objects.found > 0) groups.push_back(image.group);
  }
  Json json = Json::object();
  for (const auto& [key, values] : image_figures()) {
    if (key == "count_error") continue;
    const Estimate estimate = Bootstrap(groups).mean(values);
    json[key] = {estimate.low, estimate.high};
  }
  return json;
}

Cells ObjectScores::summary_cells(const std::string& name) const {
  Cells cells{{"split", "images"}, {name, std::to_string(images_.size())}};
  for (const Json json = to_json(); const auto& [key, value] : json.items()) {
    if (key == "count" || key == "hits" || !value.is_number()) continue;
    cells[0].push_back(key);
    cells[1].push_back(shown(value));
  }
  return cells;
}

Cells ObjectScores::text_cells() const {
  const Json by_text = to_json()["by_text"];
  Cells cells{{"text"}};
  for (const char* key : {"targets", "found", "precision", "recall", "F1", "PQ", "point_F1", "mIoU"}) {
    if (std::ranges::any_of(by_text, [&](const Json& own) { return own.contains(key); })) cells[0].emplace_back(key);
  }
  for (const auto& [text, own] : by_text.items()) {
    std::vector row{text};
    for (const std::string& key : std::span(cells[0]).subspan(1)) row.push_back(shown(own.value(key, Json())));
    cells.push_back(row);
  }
  return cells;
}

Cells ObjectScores::confusion_cells(bool of_tissue) const {
  const Confusion& amounts = of_tissue ? pixels_ : named_;
  std::set<size_t> rows;
  std::set<size_t> columns;
  for (const auto& [texts, amount] : amounts) {
    rows.insert(texts.first);
    columns.insert(texts.second);
  }
  Cells cells{{of_tissue ? "True pixels, found as" : "True objects, found as"}};
  for (const size_t column : columns) cells[0].push_back(column == nothing ? "nothing" : texts_[column].text);
  for (const size_t row : rows) {
    cells.push_back({row == nothing ? "nothing" : texts_[row].text});
    for (const size_t column : columns)
      cells.back().push_back(amounts.contains({row, column}) ? fmt::format("{:.0f}", amounts.at({row, column})) : "0");
  }
  return rows.empty() ? Cells() : cells;
}

}  // namespace pathvg::metrics
