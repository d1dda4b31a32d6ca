#include "apps/viewing/actions.h"

#include <cmath>
#include <numeric>
#include <span>

#include "apps/viewing/reduction.h"
#include "base/core/fail.h"
#include "base/core/observer.h"
#include "base/geometry/geometry.h"

namespace pathvg::viewing {
namespace {

int64_t as_milliseconds(double seconds) { return std::llround(1000 * seconds); }

/// Cuts a viewing into runs of views, and makes an action of each run that is one.
class RunCutter {
 public:
  RunCutter(const SlideFacts& slide, const ActionRules& rules) : slide_(slide), rules_(rules) {}

  void cut(std::span<const View> views, std::vector<Action>& inspects, std::vector<Action>& peeks) const {
    while (!views.empty()) {
      size_t length = 1;
      while (length < views.size() && continues(views[0], views[length - 1], views[length])) ++length;
      const bool is_peek = rules_.is_peek(views[0]);
      if (const std::optional<Action> action = is_peek ? peek_of(views.first(length)) : inspect_of(views.first(length)))
        (is_peek ? peeks : inspects).push_back(*action);
      views = views.subspan(length);
    }
  }

 private:
  [[nodiscard]] bool is_held(const View& view) const {
    return view.milliseconds > as_milliseconds(rules_.hold_seconds);
  }

  [[nodiscard]] bool continues(const View& first, const View& last, const View& next) const {
    if (last.start + last.milliseconds != next.start || rules_.is_peek(first) != rules_.is_peek(next)) return false;
    if (rules_.is_peek(first)) return true;
    return !is_held(first) && !is_held(next) && intersection(last.box, next.box).area() > 0 &&
           std::abs(next.downsample / first.downsample - 1) <= rules_.zoom_tolerance;
  }

  [[nodiscard]] std::optional<Action> inspect_of(std::span<const View> run) const {
    Box box = run[0].box;
    for (const View& view : run) box = hull(box, view.box);
    if (rules_.is_overview(run[0].box, slide_) || rules_.is_overview(intersection(box, slide_.bounds), slide_))
      return std::nullopt;
    if (!is_held(run[0]) && time_of(run) <= as_milliseconds(rules_.pan_seconds)) return std::nullopt;
    return action_of(Origin::inspect, box, run[0], run);
  }

  [[nodiscard]] std::optional<Action> peek_of(std::span<const View> run) const {
    const View& longest = *std::ranges::max_element(run, {}, &View::milliseconds);
    const double left = std::round((longest.box.x1 + longest.box.x2 - rules_.peek_size) / 2);
    const double top = std::round((longest.box.y1 + longest.box.y2 - rules_.peek_size) / 2);
    return action_of(Origin::peek, {left, top, left + rules_.peek_size, top + rules_.peek_size}, longest, run);
  }

  [[nodiscard]] std::optional<Action> action_of(Origin kind, const Box& box, const View& typical,
                                                std::span<const View> run) const {
    const Box whole{std::round(box.x1), std::round(box.y1), std::round(box.x2), std::round(box.y2)};
    const Box clipped = intersection(whole, slide_.bounds);
    if (clipped.area() == 0) return std::nullopt;
    return Action{{{clipped}, "", 0, "", kind}, "", nearest_objective(typical.downsample), run[0].start, time_of(run)};
  }

  [[nodiscard]] int64_t time_of(std::span<const View> run) const {
    int64_t sum = 0;
    for (const View& view : run) sum += rules_.counted_time(view);
    return sum;
  }

  /// Zooming in past the scan's own pixels shows no more, so the power is at most the scan's.
  [[nodiscard]] double nearest_objective(double downsample) const {
    const double power = slide_.objective / std::max(downsample, 1.0);
    return std::ranges::min(rules_.objectives, {}, [&](double one) { return std::max(one / power, power / one); });
  }

  const SlideFacts& slide_;
  const ActionRules& rules_;
};

}  // namespace

void ActionRules::declare(OptionSet& set) {
  set.begin_group("Actions");
  set.add("hold_seconds", &hold_seconds, "A view that is held for longer than this is an inspect").range(0, 3600);
  set.add("pan_seconds", &pan_seconds,
          "A run of shorter, overlapping views at one zoom is an inspect if it lasts longer than this")
      .range(0, 3600);
  set.add("zoom_tolerance", &zoom_tolerance,
          "Views are at one zoom if their downsamples differ by at most this fraction")
      .range(0, 1);
  set.add("peek_downsample", &peek_downsample, "A run of views with at most this downsample is a peek").range(0, 1000);
  set.add("peek_size", &peek_size, "The side of a peek's box, in level-0 pixels").range(1, 65'536);
  set.add("overview_share", &overview_share, "Leave out views and pans wider than this fraction of the slide's height")
      .range(0, 1000);
  set.add("max_view_seconds", &max_view_seconds, "One view counts for at most this long, since no log marks a break")
      .range(0.001, 86'400);
  set.add("merge_iou", &merge_iou, "Two actions of a kind whose IoU is over this become one").range(0.1, 1);
  set.add("prune_share", &prune_share, "Leave out an inspect that covers more than this fraction of a smaller one")
      .range(0.1, 1);
  set.add("objectives", &objectives, "The standard powers, to the nearest of which each magnification is rounded");
}

void ActionRules::check() const {
  if (objectives.empty() || std::ranges::min(objectives) <= 0)
    refuse("objectives must be powers above 0, such as 5,10,40");
}

int64_t ActionRules::counted_time(const View& view) const {
  return std::min(view.milliseconds, as_milliseconds(max_view_seconds));
}

std::vector<Action> find_actions(const ViewedSlide& viewed, const ActionRules& rules) {
  std::vector<Action> all;
  for (int number = 1; const Viewing& viewing : viewed.viewings) {
    stop_if_asked();
    std::vector<Action> actions;
    std::vector<Action> peeks;
    RunCutter(viewed.slide, rules).cut(viewing, actions, peeks);
    merge_overlapping(actions, rules.merge_iou);
    prune_to_specific(actions, rules.prune_share);
    merge_overlapping(peeks, rules.merge_iou);
    std::ranges::move(peeks, std::back_inserter(actions));
    std::ranges::stable_sort(actions, {}, &Action::start);
    tie_peeks(actions, all.size());
    for (Action& action : actions) action.viewing = number;
    std::ranges::move(actions, std::back_inserter(all));
    ++number;
  }
  return all;
}

std::vector<size_t> longest_actions(const std::vector<Action>& actions, size_t count) {
  std::vector<size_t> indices(actions.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::stable_sort(indices, std::greater(), [&](size_t index) { return actions[index].milliseconds; });
  indices.resize(std::min(indices.size(), count));
  std::ranges::sort(indices);
  return indices;
}

}  // namespace pathvg::viewing
