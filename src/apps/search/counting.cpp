#include "apps/search/counting.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <map>

#include "base/geometry/box_index.h"
#include "base/geometry/box_json.h"
#include "base/geometry/geometry.h"

namespace pathvg::search {
namespace {

/// A list of numbers that can be changed, and that knows where its running sum is highest. It is a segment tree.
class RunningSums {
 public:
  explicit RunningSums(size_t size) : leaves_(std::bit_ceil(size)), nodes_(2 * leaves_) {}

  void add(size_t index, int amount) {
    size_t node = leaves_ + index;
    nodes_[node].sum += amount;
    nodes_[node] = {nodes_[node].sum, nodes_[node].sum, index};
    while ((node /= 2) > 0) {
      const Node& left = nodes_[2 * node];
      const Node& right = nodes_[2 * node + 1];
      const bool is_right = left.sum + right.highest > left.highest;
      nodes_[node] = {left.sum + right.sum, is_right ? left.sum + right.highest : left.highest,
                      is_right ? right.place : left.place};
    }
  }

  [[nodiscard]] int highest() const { return nodes_[1].highest; }
  [[nodiscard]] size_t place_of_highest() const { return nodes_[1].place; }

 private:
  struct Node {
    int sum = 0;
    int highest = 0;
    size_t place = 0;
  };

  size_t leaves_;
  std::vector<Node> nodes_;
};

/// The area of the tissue that the boxes cover, counting overlaps once. Each box is sampled at 16 x 16 points, since
/// a cell's box may be smaller than a pixel of the tissue map.
double covered_area(const std::vector<Box>& boxes, const slide::TissueMap& tissue) {
  constexpr int samples = 16;
  BoxIndex earlier;
  double area = 0;
  for (size_t index = 0; const Box& box : boxes) {
    std::vector<cv::Rect2d> overlaps;
    for (const size_t other : earlier.near(box)) {
      if (const Box shared = intersection(box, boxes[other]); shared.area() > 0)
        overlaps.emplace_back(shared.x1, shared.y1, shared.width(), shared.height());
    }
    for (int row = 0; row < samples; ++row) {
      for (int column = 0; column < samples; ++column) {
        const cv::Point2d point(box.x1 + box.width() * (column + 0.5) / samples,
                                box.y1 + box.height() * (row + 0.5) / samples);
        const auto covers = [&](const cv::Rect2d& overlap) { return overlap.contains(point); };
        if (tissue.is_tissue(point) && std::ranges::none_of(overlaps, covers)) area += box.area() / (samples * samples);
      }
    }
    earlier.insert(box, index++);
  }
  return area;
}

std::vector<cv::Point2d> centres_in_part(std::span<const Region> regions, const Tally& tally,
                                         std::span<const Region> outlines) {
  std::vector<const Region*> named;
  for (const Region& outline : outlines) {
    if (outline.text == tally.outline) named.push_back(&outline);
  }
  std::vector<cv::Point2d> centres;
  for (const Region& region : regions) {
    const auto holds = [&](const Region* outline) { return outline->contains(centre_of(region.box)); };
    if (region.text == tally.text && (tally.outline.empty() || std::ranges::any_of(named, holds)))
      centres.push_back(centre_of(region.box));
  }
  return centres;
}

/// `tissue` is the part's own.
Tally count_part(Tally tally, std::span<const Region> regions, std::span<const Region> outlines,
                 const slide::TissueMap& tissue, CountingScale scale) {
  std::vector<cv::Point2d> centres = centres_in_part(regions, tally, outlines);
  const double area = tissue.area();
  const double mm2 = area * scale.mpp * scale.mpp / 1e6;
  tally.status = !centres.empty() ? "found" : area > 0 ? "no_match" : "no_tissue";
  if (scale.mpp > 0) tally.tissue_mm2 = mm2;
  if (!tally.why_no_count.empty()) return tally;
  tally.count = tally.model_count = centres.size();
  std::vector<Box> boxes;
  for (const Region& region : regions) {
    if (region.text == tally.text) boxes.push_back(region.box);
  }
  if (area > 0) tally.tissue_share = std::min(1.0, covered_area(boxes, tissue) / area);
  if (scale.mpp > 0 && mm2 >= scale.hot_spot_mm2)
    tally.hot_spot = centres.empty()
                         ? HotSpot()
                         : find_hot_spot(std::move(centres), 1000 * std::sqrt(scale.hot_spot_mm2) / scale.mpp);
  return tally;
}

template <class Number>
std::optional<Number> optional_number(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<Number>());
}

}  // namespace

std::optional<double> Tally::per_mm2() const {
  if (!count || is_tissue || !tissue_mm2 || *tissue_mm2 == 0) return std::nullopt;
  return static_cast<double>(*count) / *tissue_mm2;
}

std::optional<double> Tally::object_share() const {
  if (!count || is_tissue || all_objects == 0) return std::nullopt;
  return static_cast<double>(*count) / static_cast<double>(all_objects);
}

Json tallies_to_json(std::span<const Tally> tallies) {
  const auto or_null = [](std::optional<size_t> count) { return count ? Json(*count) : Json(); };
  Json list = Json::array();
  for (const Tally& tally : tallies) {
    const std::optional<HotSpot>& spot = tally.hot_spot;
    const std::optional<text::Threshold>& measured = tally.validation;
    list.push_back({{"text", tally.text},
                    {"outline", tally.outline},
                    {"status", tally.status},
                    {"count", or_null(tally.count)},
                    {"why_no_count", tally.why_no_count},
                    {"tissue_mm2", number_or_null(tally.tissue_mm2)},
                    {"per_mm2", number_or_null(tally.per_mm2())},
                    {"tissue_share", number_or_null(tally.tissue_share)},
                    {"hot_spot", spot ? Json{{"count", spot->count}, {"box", box_to_json(spot->field)}} : Json()},
                    {"threshold", tally.threshold},
                    {"validation", measured ? Json{{"precision", measured->precision},
                                                   {"recall", measured->recall},
                                                   {"targets", measured->targets}}
                                            : Json()},
                    {"model_count", or_null(tally.model_count)},
                    {"accepted", tally.accepted},
                    {"rejected", tally.rejected}});
    if (tally.is_of_objects)
      list.back().update({{"is_tissue", tally.is_tissue},
                          {"area_mm2", number_or_null(tally.area_mm2)},
                          {"all_objects", tally.all_objects},
                          {"object_share", number_or_null(tally.object_share())}});
    // Tissue has no threshold, and a taught class has none of its own.
    if (tally.is_of_objects && tally.threshold == 0) list.back().erase("threshold");
  }
  return list;
}

std::vector<Tally> tallies_from_json(const Json& list) {
  std::vector<Tally> tallies;
  // Version 1 has only the keys that are read with at().
  for (const Json& json : list) {
    const bool is_found = json.at("count") > 0;
    Tally& tally =
        tallies.emplace_back(Tally{.text = json.at("text"),
                                   .outline = json.at("outline"),
                                   .status = json.value("status", is_found                            ? "found"
                                                                  : json.at("tissue_share").is_null() ? "no_tissue"
                                                                                                      : "no_match"),
                                   .count = optional_number<size_t>(json.at("count")),
                                   .why_no_count = json.value("why_no_count", ""),
                                   .tissue_share = optional_number<double>(json.at("tissue_share")),
                                   .tissue_mm2 = optional_number<double>(json.at("tissue_mm2")),
                                   .threshold = json.value("threshold", 0.0),
                                   .model_count = optional_number<size_t>(json.value("model_count", json.at("count"))),
                                   .accepted = json.value("accepted", size_t{0}),
                                   .rejected = json.value("rejected", size_t{0}),
                                   .is_of_objects = json.contains("all_objects"),
                                   .is_tissue = json.value("is_tissue", false),
                                   .area_mm2 = optional_number<double>(json.value("area_mm2", Json())),
                                   .all_objects = json.value("all_objects", size_t{0})});
    if (const Json& spot = json.at("hot_spot"); !spot.is_null())
      tally.hot_spot = {parse_box(spot.at("box"), "box"), spot.at("count")};
    if (const Json measured = json.value("validation", Json()); !measured.is_null())
      tally.validation = {tally.threshold, measured.at("precision"), measured.at("recall"), measured.at("targets")};
  }
  return tallies;
}

HotSpot find_hot_spot(std::vector<cv::Point2d> centres, double side) {
  // Some best field has a centre on its right edge and one on its lower edge. A strip as wide as the field moves to the
  // right, and each centre in it counts for the lower edges from its own y to its y + side.
  std::vector<double> edges;
  std::ranges::transform(centres, std::back_inserter(edges), &cv::Point2d::y);
  std::ranges::sort(edges);
  std::ranges::sort(centres, {}, &cv::Point2d::x);
  RunningSums counts(edges.size() + 1);
  const auto count_in = [&](const cv::Point2d& centre, int sign) {
    counts.add(std::ranges::lower_bound(edges, centre.y) - edges.begin(), sign);
    counts.add(std::ranges::upper_bound(edges, centre.y + side) - edges.begin(), -sign);
  };
  size_t most = 0;
  cv::Point2d corner;
  for (auto oldest = centres.begin(); const cv::Point2d& centre : centres) {
    count_in(centre, 1);
    while (oldest->x + side < centre.x) count_in(*oldest++, -1);
    if (std::cmp_less_equal(counts.highest(), most)) continue;
    most = counts.highest();
    corner = {centre.x, edges[counts.place_of_highest()]};
  }
  // The field is then centred on what it holds.
  Box held{corner.x, corner.y, corner.x, corner.y};
  for (const auto& [x, y] : centres) {
    if (x <= corner.x && x + side >= corner.x && y <= corner.y && y + side >= corner.y) held = hull(held, {x, y, x, y});
  }
  const cv::Point2d middle = centre_of(held);
  return {{middle.x - side / 2, middle.y - side / 2, middle.x + side / 2, middle.y + side / 2}, most};
}

size_t count_in_part(std::span<const Region> regions, const Tally& tally, std::span<const Region> outlines) {
  return centres_in_part(regions, tally, outlines).size();
}

std::vector<Tally> count_regions(std::span<const Region> regions, std::span<const Tally> blanks,
                                 const slide::TissueMap& tissue, std::span<const Region> outlines,
                                 CountingScale scale) {
  std::vector<Tally> tallies;
  for (const Tally& blank : blanks) tallies.push_back(count_part(blank, regions, {}, tissue, scale));
  std::map<std::string, std::vector<Region>> by_name;
  for (const Region& outline : outlines) {
    if (const std::string name = outline.text; !name.empty()) by_name[name].push_back(outline);
  }
  for (const auto& [name, named] : by_name) {
    const slide::TissueMap inside = tissue.within(named);
    for (Tally blank : blanks) {
      blank.outline = name;
      tallies.push_back(count_part(std::move(blank), regions, named, inside, scale));
    }
  }
  return tallies;
}

}  // namespace pathvg::search
