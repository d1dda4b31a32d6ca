#pragma once

#include <array>
#include <string>

#include "base/core/random.h"
#include "pathvg/core/box.h"

namespace pathvg {

/// Inside the image, and at least a pixel a side.
inline Box random_box(Size image, Random& random) {
  const double x = random.uniform(0, image.width - 1);
  const double y = random.uniform(0, image.height - 1);
  return {x, y, random.uniform(x + 1, image.width), random.uniform(y + 1, image.height)};
}

/// Holds what formats have to escape, and starts and ends with a letter.
inline std::string random_text(Random& random) {
  constexpr std::array pieces{"a", " ", "\"", "'", "\\", ",", ";", "\n", "\t", "é", "细", "🔬", "<b>", "{}"};
  std::string text = "a";
  for (int left = random.integer(0, 12); left > 0; --left) text += random.pick(pieces);
  return text + "z";
}

inline double largest_difference(const Box& a, const Box& b) {
  return std::max({std::abs(a.x1 - b.x1), std::abs(a.y1 - b.y1), std::abs(a.x2 - b.x2), std::abs(a.y2 - b.y2)});
}

}  // namespace pathvg
