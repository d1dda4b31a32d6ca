#pragma once

#include <span>

#include "data/objects/object.h"

namespace pathvg::objects {

/// One condition on an object.
struct Clause {
  enum class Test : uint8_t { place, distance, measurement };

  Test test = Test::place;
  bool is_reversed = false;  ///< For outside, beyond, and below.
  std::string other = {};    ///< The class or the outlines that a place or a distance refers to.
  double amount = 0;         ///< Microns, or the measurement's value.
  Measure measure = area_um2;
};

/// A taught text, and conditions that must all hold.
struct Sentence {
  std::string text;     ///< As the user wrote it.
  std::string subject;  ///< As the model spells it.
  std::vector<Clause> clauses = {};

  /// Whether it needs the slide's scale.
  [[nodiscard]] bool has_microns() const;
};

/// Refuses a text outside the grammar, with the forms and the known texts, and one that asks for the shape of a point.
/// `outlines` are those of --region.
Sentence parse_sentence(const std::string& text, std::span<const ObjectClass> classes,
                        std::span<const Region> outlines = {});

}  // namespace pathvg::objects
