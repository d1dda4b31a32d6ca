#include "apps/viewing/reduction.h"

#include <queue>

#include "apps/viewing/box_tree.h"
#include "base/geometry/geometry.h"

namespace pathvg::viewing {
namespace {

BoxTree tree_of(const std::vector<Action>& actions) {
  std::vector<Box> boxes;
  for (const Action& action : actions) boxes.push_back(action.box);
  return BoxTree(boxes);
}

void keep_present(std::vector<Action>& actions, const std::function<bool(size_t)>& is_kept) {
  std::vector<Action> kept;
  for (size_t id = 0; id < actions.size(); ++id) {
    if (is_kept(id)) kept.push_back(std::move(actions[id]));
  }
  actions = std::move(kept);
}

/// The core's iou(), here so that it is inlined: a million views ask for it some hundred million times.
double overlap_of(const Box& a, const Box& b) {
  const double shared =
      Box{std::max(a.x1, b.x1), std::max(a.y1, b.y1), std::min(a.x2, b.x2), std::min(a.y2, b.y2)}.area();
  return shared / (a.area() + b.area() - shared);
}

std::optional<BoxTree::Match> best_partner(const BoxTree& tree, size_t id, const Box& box, double least_iou) {
  // Moving one coordinate towards the other box's never lowers an IoU, so the nearest box in a range bounds them all.
  const auto bound = [&](const BoxTree::Range& range) {
    const auto& [low, high, least_area] = range;
    return overlap_of(box, {std::clamp(box.x1, low.x1, high.x1), std::clamp(box.y1, low.y1, high.y1),
                            std::clamp(box.x2, low.x2, high.x2), std::clamp(box.y2, low.y2, high.y2)});
  };
  return tree.best(
      least_iou, [&](size_t other, const Box& its) { return other == id ? 0 : overlap_of(box, its); }, bound);
}

void absorb(Action& action, const Action& other) {
  action.box = hull(action.box, other.box);
  action.start = std::min(action.start, other.start);
  if (other.milliseconds > action.milliseconds) action.magnification = other.magnification;
  action.milliseconds += other.milliseconds;
}

/// The most that `box` can cover of a smaller box in the range: each sticks out by at least so much, and is at most so
/// large.
double most_covered(const Box& box, const BoxTree::Range& range) {
  const auto& [low, high, least_area] = range;
  if (least_area >= box.area()) return 0;
  const double out_across = std::max(0.0, box.x1 - high.x1) + std::max(0.0, low.x2 - box.x2);
  const double out_down = std::max(0.0, box.y1 - high.y1) + std::max(0.0, low.y2 - box.y2);
  return std::max(0.0, 1 - out_across / (high.x2 - low.x1)) * std::max(0.0, 1 - out_down / (high.y2 - low.y1));
}

}  // namespace

void merge_overlapping(std::vector<Action>& actions, double least_iou) {
  BoxTree tree = tree_of(actions);
  // Each box waits with the IoU of the best partner that it had when it last looked. Of any two boxes, the one that
  // looked later has seen the other, so no pair can be better than the head of the queue.
  std::priority_queue<std::pair<double, size_t>> waiting;
  for (const size_t id : tree.ids()) {
    if (const auto partner = best_partner(tree, id, actions[id].box, least_iou)) waiting.emplace(partner->score, id);
  }
  while (!waiting.empty()) {
    const size_t id = waiting.top().second;
    waiting.pop();
    if (!tree.contains(id)) continue;
    while (const auto partner = best_partner(tree, id, actions[id].box, least_iou)) {
      if (!waiting.empty() && partner->score < waiting.top().first) {
        waiting.emplace(partner->score, id);
        break;
      }
      absorb(actions[id], actions[partner->id]);
      tree.remove(partner->id);
      tree.replace(id, actions[id].box);
    }
  }
  keep_present(actions, [&](size_t id) { return tree.contains(id); });
}

void prune_to_specific(std::vector<Action>& actions, double share) {
  const BoxTree tree = tree_of(actions);
  keep_present(actions, [&](size_t id) {
    const Box box = actions[id].box;
    const auto covered = [&](size_t /*other*/, const Box& its) {
      return its.area() < box.area() ? intersection(box, its).area() / its.area() : 0;
    };
    return !tree.best(share, covered, [&](const BoxTree::Range& range) { return most_covered(box, range); });
  });
}

void tie_peeks(std::vector<Action>& actions, size_t first_index) {
  BoxTree inspects = tree_of(actions);
  for (size_t id = 0; id < actions.size(); ++id) {
    if (actions[id].origin == Origin::peek) inspects.remove(id);
  }
  for (Action& peek : actions) {
    if (peek.origin != Origin::peek) continue;
    const double x = (peek.box.x1 + peek.box.x2) / 2;
    const double y = (peek.box.y1 + peek.box.y2) / 2;
    const auto holds = [&](const Box& box) { return box.x1 <= x && x <= box.x2 && box.y1 <= y && y <= box.y2; };
    const auto smallness = [&](size_t /*id*/, const Box& box) { return holds(box) ? 1 / box.area() : 0; };
    const auto bound = [&](const BoxTree::Range& range) {
      return holds({range.low.x1, range.low.y1, range.high.x2, range.high.y2}) ? 1 / range.least_area : 0;
    };
    if (const auto around = inspects.best(0, smallness, bound)) peek.inside = first_index + around->id;
  }
}

}  // namespace pathvg::viewing
