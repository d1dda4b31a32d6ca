#include "data/importers/coco_outlines.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/core/fail.h"
#include "base/geometry/affine.h"
#include "base/geometry/box_json.h"
#include "base/geometry/tracing.h"

namespace pathvg::datasets {
namespace {

/// Each letter has five bits of a length, and a sixth that says whether more follow. From the fourth on, a length is
/// the difference from the last but one.
std::vector<int64_t> unpacked_lengths(const std::string& letters) {
  std::vector<int64_t> lengths;
  int64_t length = 0;
  for (int shift = 0; const char letter : letters) {
    const int64_t bits = letter - '0';
    if (bits < 0 || bits > 63 || shift > 35) refuse("its segmentation's counts are damaged");
    length += (bits % 32) << shift;
    shift += 5;
    if (bits >= 32) continue;
    if (bits >= 16) length -= int64_t{1} << shift;
    lengths.push_back(length + (lengths.size() > 2 ? lengths[lengths.size() - 2] : 0));
    length = shift = 0;
  }
  return lengths;
}

/// The lengths take turns between background and object, and run down the columns.
std::vector<Shape> outlines_of_code(const Json& code) {
  const auto [height, width] = code.at("size").get<std::array<int, 2>>();
  if (std::min(width, height) < 1 || std::max(width, height) > 1'000'000)
    refuse("its segmentation's size is no image's");
  const Json& counts = code.at("counts");
  std::vector<Run> columns;
  int64_t place = 0;
  for (bool is_object = false;
       const int64_t length : counts.is_string() ? unpacked_lengths(counts) : counts.get<std::vector<int64_t>>()) {
    if (length < 0 || length > int64_t{width} * height - place) refuse("its segmentation's counts do not fit its size");
    const int64_t end = place + length;
    for (int64_t column = place / height; is_object && column * height < end; ++column)
      columns.push_back({static_cast<int>(column), static_cast<int>(std::max<int64_t>(place - column * height, 0)),
                         static_cast<int>(std::min<int64_t>(end - column * height, height))});
    place = end;
    is_object = !is_object;
  }
  std::vector<Shape> shapes = outlines_of(merged(std::move(columns)));
  for (Shape& shape : shapes) shape = warp(shape, Affine::turn({.transpose = true}));
  return shapes;
}

std::vector<Shape> listed_polygons(const Json& polygons) {
  std::vector<Shape> shapes;
  for (const Json& numbers : !polygons.empty() && polygons[0].is_number() ? Json::array({polygons}) : polygons) {
    Ring ring;
    for (size_t i = 0; i + 1 < numbers.size(); i += 2)
      ring.push_back(parse_point({numbers.at(i), numbers.at(i + 1)}, "a corner"));
    if (ring.size() >= 3) shapes.push_back(Shape::polygon({ring}));
  }
  std::ranges::stable_sort(shapes, std::greater(), &Shape::area);
  // The format has no holes, but converters list them as polygons inside another.
  std::vector<Shape> pieces;
  for (const Shape& shape : shapes) {
    const auto outer = std::ranges::find_if(pieces, [&](const Shape& piece) {
      return std::ranges::all_of(shape.rings[0], [&](cv::Point2d corner) { return piece.contains(corner); });
    });
    if (outer == pieces.end()) {
      pieces.push_back(shape);
    } else {
      outer->rings.push_back(shape.rings[0]);
    }
  }
  return pieces;
}

}  // namespace

std::vector<Shape> pieces_of_segmentation(const Json& segmentation) try {
  if (!segmentation.is_structured() || segmentation.empty()) return {};
  return segmentation.is_object() ? outlines_of_code(segmentation) : listed_polygons(segmentation);
} catch (const Json::exception&) {
  refuse("its segmentation is neither polygons nor counts with a size: {}", excerpt(segmentation));
}

}  // namespace pathvg::datasets
