#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/geometry/region.h"
#include "base/text/trained_texts.h"

namespace pathvg::objects {

enum Measure : uint8_t { area_um2, perimeter_um, long_axis_um, short_axis_um, solidity, hematoxylin, eosin, dab };
inline constexpr std::array measure_names{"area_um2", "perimeter_um", "long_axis_um", "short_axis_um",
                                          "solidity", "hematoxylin",  "eosin",        "dab"};

/// What is unknown is NaN: sizes without a scale, and the shape of a point.
using Measurements = std::array<float, measure_names.size()>;

/// A cell, a gland or a piece of tissue that a model found. A slide has a million, so it is kept packed.
struct Object {
  Box box = {};
  cv::Point2d centre = {};  ///< The centroid, in level-0 pixels like the box.
  double area = 0;          ///< In those pixels.
  Measurements measurements = {};
  float score = 0;
  int class_number = 0;
  Kind kind = Kind::object;
  Verdict verdict = Verdict::undecided;
  std::string corners = {};   ///< The rings, as steps from corner to corner.
  std::string features = {};  ///< What the network saw there, a byte for each number. Tissue has none.

  [[nodiscard]] Shape shape() const;
  /// Takes a valid shape, to a 32nd of a pixel, and measures it. `mpp` is 0 where unknown. The stains stay.
  void set_shape(const Shape& shape, double mpp);
};

struct ObjectClass {
  std::string text;
  Kind kind = Kind::object;
  std::string all_text = {};  ///< What all the objects of its model are called, such as Nucleus; may be empty.
  std::optional<text::Threshold> validation = {};  ///< How it did on held-out images.
  int model = 0;                                   ///< Among the models of one search.

  [[nodiscard]] bool is_called(const std::string& name) const { return name == text || name == all_text; }
};

Json classes_to_json(const std::vector<ObjectClass>& classes);
std::vector<ObjectClass> classes_from_json(const Json& list);

/// All that one or several models found on a slide.
struct Findings {
  std::vector<ObjectClass> classes = {};
  std::vector<Object> objects = {};

  /// Adds another model's.
  void append(Findings other);
  /// The number of a class, which is added if it is new.
  int number_of(const std::string& text, Kind kind);
};

}  // namespace pathvg::objects
