#pragma once

#include <functional>
#include <vector>

#include "base/core/json.h"
#include "ml/dist/group.h"

namespace pathvg::dist {

/// Has the ranks take `count` long jobs in turn, such as slides. Returns each job's result, in order, on every rank.
/// The warnings that other ranks gave during their jobs are logged by the main one.
std::vector<Json> work_in_turn(const Group& group, size_t count, const std::function<Json(size_t)>& job);

}  // namespace pathvg::dist
