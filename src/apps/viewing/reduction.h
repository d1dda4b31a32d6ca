#pragma once

#include "apps/viewing/actions.h"

// How the actions of one viewing become fewer, and are tied together.

namespace pathvg::viewing {

/// Replaces two actions whose IoU is over `least_iou` by one with their bounding box, best pair first, until no such
/// pair is left. It has the earlier start, the sum of the times, and the magnification of the longer one.
void merge_overlapping(std::vector<Action>& actions, double least_iou);

/// Drops each action that covers more than `share` of a smaller one.
void prune_to_specific(std::vector<Action>& actions, double share);

/// Sets `inside` for each peek. `first_index` is the index that the first of these actions will have.
void tie_peeks(std::vector<Action>& actions, size_t first_index);

}  // namespace pathvg::viewing
