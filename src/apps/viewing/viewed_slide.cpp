#include "apps/viewing/viewed_slide.h"

#include <set>

#include "apps/viewing/slide_matcher.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/geometry/geometry.h"

namespace pathvg::viewing {
namespace {

double downsample_of(const LoggedView& row, ZoomUnit unit, double objective, int screen_width) {
  if (unit == ZoomUnit::downsample) return row.zoom;
  if (unit == ZoomUnit::magnification) return objective / row.zoom;
  if (screen_width == 0)
    refuse("has no downsample or magnification for its views; give the viewer's width in pixels as --screen_width");
  return row.box.width() / screen_width;
}

/// A row lasts until the next one, so nothing is known of the last. Repeated rows of one view are one held view.
Viewing held_views(const Recording& recording, const SlideFacts& slide, int screen_width) {
  Viewing views;
  const std::vector<LoggedView>& rows = recording.views;
  for (size_t index = 0; index + 1 < rows.size(); ++index) {
    const LoggedView& row = rows[index];
    const View view{.box = recording.starts_at_bounds ? shifted(row.box, slide.bounds.x1, slide.bounds.y1) : row.box,
                    .downsample = downsample_of(row, recording.zoom_unit, slide.objective, screen_width),
                    .start = row.time - rows[0].time,
                    .milliseconds = std::min(rows[index + 1].time - row.time, recording.longest_row)};
    if (view.milliseconds == 0 || view.box.area() == 0) continue;
    if (!views.empty() && views.back().box == view.box &&
        views.back().start + views.back().milliseconds == view.start) {
      views.back().milliseconds += view.milliseconds;
    } else {
      views.push_back(view);
    }
  }
  const auto is_on_slide = [&](const View& view) { return intersection(view.box, slide.bounds).area() > 0; };
  const auto off = static_cast<size_t>(std::ranges::count_if(views, std::not_fn(is_on_slide)));
  if (off > 0 && off == views.size()) refuse("none of its views lies on the slide; is it the log of another slide?");
  if (2 * off > views.size())
    refuse("{} of its {} views lie off the slide; is it the log of another slide?", off, views.size());
  return views;
}

/// Slides that the logs led to get the names that they would have had as --slide.
void name_as_listed(std::vector<ViewedSlide>& slides) {
  std::vector<fs::path> paths;
  for (const ViewedSlide& viewed : slides) {
    if (!viewed.slide.path.empty()) paths.push_back(viewed.slide.path);
  }
  const std::vector<slide::ListedSlide> listed = slide::list_slides(paths);
  for (size_t index = 0; ViewedSlide& viewed : slides) {
    if (!viewed.slide.path.empty()) viewed.name = listed.at(index++).name;
  }
}

/// A name comes from a log, so it may be shared, or be no name for a folder.
void make_names_unique(std::vector<ViewedSlide>& slides) {
  std::set<std::string> taken;
  for (ViewedSlide& slide : slides) {
    const std::string stem = slide.name.empty() || slide.name.starts_with('.') ? "slide" : slide.name;
    slide.name = stem;
    for (int number = 2; !taken.insert(slide.name).second; ++number) slide.name = fmt::format("{}-{}", stem, number);
  }
}

}  // namespace

std::vector<ViewedSlide> gather_by_slide(std::vector<Recording> recordings, const GivenFacts& given,
                                         std::vector<std::string>& failures) {
  SlideMatcher matcher(given, recordings);
  std::vector<ViewedSlide> slides;
  std::map<std::string, size_t> index_of_slide;
  std::vector<std::string> unmatched;
  const auto gather = [&](const Recording& recording) {
    std::optional<ViewedSlide> viewed = matcher.slide_of(recording);
    if (!viewed) return unmatched.push_back(recording.log);
    Viewing views = held_views(recording, viewed->slide, given.screen_width);
    const std::string key = viewed->slide.path.empty() ? recording.slide.key : viewed->slide.path.string();
    const auto [entry, is_new] = index_of_slide.try_emplace(key, slides.size());
    if (is_new) slides.push_back(std::move(*viewed));
    slides[entry->second].viewings.push_back(std::move(views));
  };
  for (Recording& recording : recordings) {
    const std::string why = failure_of_item(recording.log, [&] { within(recording.log, [&] { gather(recording); }); });
    if (!why.empty() && (failures.empty() || failures.back() != why)) failures.push_back(why);
    recording.views = std::vector<LoggedView>();
  }
  if (!unmatched.empty())
    log_warning(
        "left out {} viewings of other slides than --slide; a log that names no slide must be named after its own:{}",
        unmatched.size(), list_some(unmatched));
  if (given.slides.empty()) name_as_listed(slides);
  make_names_unique(slides);
  return slides;
}

}  // namespace pathvg::viewing
