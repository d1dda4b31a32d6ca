#pragma once

#include <functional>
#include <span>
#include <vector>

#include "pathvg/core/box.h"

namespace pathvg::infer {

/// Where two texts that exclude each other have found one object, leaves it to one of them. A text whose box reaches
/// its threshold comes before one whose box does not, and after that the more confident one wins.
void keep_one_class_each(std::vector<std::vector<ScoredBox>>& boxes_of_text, std::span<const double> thresholds,
                         const std::function<bool(size_t, size_t)>& exclude_each_other);

}  // namespace pathvg::infer
