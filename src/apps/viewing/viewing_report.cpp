#include "apps/viewing/viewing_report.h"

#include <opencv2/imgproc.hpp>

#include "base/geometry/geometry.h"
#include "base/output/drawing.h"
#include "base/output/pictures.h"

namespace pathvg::viewing {
namespace {

constexpr int viewing_map_side = 1000;
constexpr size_t most_actions_shown = 60;
constexpr size_t most_path_points = 3000;

std::string colour_of(const Action& action) { return css_colour(action.origin == Origin::peek ? 1 : 0); }

/// Without the slide, a blank of its shape.
image::Image viewing_background(const slide::Slide* slide, const Box& bounds) {
  if (slide != nullptr) return slide->read_within(bounds, viewing_map_side);
  const Box shape = scaled(bounds, viewing_map_side / longer_side(bounds));
  image::Image blank(cvCeil(shape.height()), cvCeil(shape.width()), cv::Vec3b::all(232));
  return blank;
}

/// The centres of a viewing's views, thinned out evenly if they are many.
std::vector<cv::Point2d> centres_of(const Viewing& views, const Box& bounds, size_t step) {
  std::vector<cv::Point2d> centres;
  for (size_t index = 0; index < views.size(); index += step) {
    const Box& box = views[index].box;
    centres.emplace_back(std::clamp((box.x1 + box.x2) / 2, bounds.x1, bounds.x2),
                         std::clamp((box.y1 + box.y2) / 2, bounds.y1, bounds.y2));
  }
  return centres;
}

Html viewing_marks(const ViewedSlide& viewed, const ViewingRecord& record, std::span<const size_t> shown) {
  const Box& bounds = viewed.slide.bounds;
  size_t views = 0;
  for (const Viewing& one : viewed.viewings) views += one.size();
  Html marks;
  for (const Viewing& one : viewed.viewings) marks += path_mark(centres_of(one, bounds, views / most_path_points + 1));
  for (const size_t index : shown) marks += box_mark(record.actions[index].box, colour_of(record.actions[index]));
  for (const size_t index : shown) {
    const Action& action = record.actions[index];
    const double em = 0.022 * longer_side(bounds);
    const cv::Point2d corner(std::max(action.box.x1, bounds.x1 + em), std::max(action.box.y1, bounds.y1 + em));
    marks += number_mark(corner, index + 1, colour_of(action), em);
  }
  return marks += scale_bar_mark(bounds, viewed.slide.mpp, 0.02);
}

Html viewing_maps(const ViewedSlide& viewed, const ActionRules& rules, const image::Image& background,
                  const Html& marks) {
  cv::Mat1f dwell = dwell_map(viewed, rules, image::size_of(background));
  double longest = 0;
  cv::minMaxLoc(dwell, nullptr, &longest);
  cv::normalize(dwell, dwell, 1, 0, cv::NORM_INF);
  const Box& bounds = viewed.slide.bounds;
  return html(
      R"(<div class="charts"><figure>{}<figcaption>The path of the view's centre. Inspects are green, and peeks amber.)"
      R"(</figcaption></figure><figure>{}<figcaption>Time on the screen, without overviews. The brightest is {:.1f} s.)"
      "</figcaption></figure></div>",
      picture(background, viewing_map_side, bounds, marks),
      picture(with_heat(background, dwell), viewing_map_side, bounds, {}), longest);
}

Html action_card(const slide::Slide* slide, const ViewingRecord& record, size_t index, bool names_viewing) {
  const Action& action = record.actions[index];
  const Box& box = action.box;
  const Html shown =
      slide == nullptr ? Html() : window_picture(*slide, box, 480, scale_bar_mark(box, record.slide.mpp, 0.04));
  Html drafts;
  if (!action.text.empty()) drafts += html("<br><i>Generated:</i> {}", action.text);
  if (!action.reason.empty()) drafts += html("<br><i>Generated reason:</i> {}", action.reason);
  return html(
      "<figure>{}<figcaption><b>{}. {} at {:g}x</b> for {:.1f} s{}<small>{}From {:.1f} s{}. {:.0f} x {:.0f} pixels at "
      "{:.0f}, {:.0f}"
      "</small></figcaption></figure>\n",
      shown, index + 1, action.origin == Origin::peek ? "Peek" : "Inspect", action.magnification,
      static_cast<double>(action.milliseconds) / 1000, drafts,
      names_viewing ? fmt::format("Viewing {}. ", action.viewing) : "", static_cast<double>(action.start) / 1000,
      action.inside ? fmt::format(", inside {}", *action.inside + 1) : "", box.width(), box.height(), box.x1, box.y1);
}

}  // namespace

ViewingLink::ViewingLink(std::string folder_name, const ViewingRecord& record) : folder(std::move(folder_name)) {
  for (const Action& action : record.actions) {
    ++(action.origin == Origin::peek ? peeks : inspects);
    seconds += static_cast<double>(action.milliseconds) / 1000;
  }
}

void write_viewing_page(const fs::path& path, const ViewedSlide& viewed, const ViewingRecord& record,
                        const ActionRules& rules) {
  const auto slide = viewed.slide.path.empty() ? nullptr : std::make_unique<slide::Slide>(viewed.slide.path);
  const std::vector<size_t> shown = longest_actions(record.actions, most_actions_shown);
  Html body = viewing_maps(viewed, rules, viewing_background(slide.get(), viewed.slide.bounds),
                           viewing_marks(viewed, record, shown));
  if (!record.drafted_by.empty()) {
    body +=
        html(R"(<p class="warning">The texts on this page are drafts, generated by {}. Nobody has checked them.</p>)",
             record.drafted_by);
    body += html("<p><i>Generated impression:</i> {}</p>", record.impression);
  }
  Html cards;
  for (const size_t index : shown) cards += action_card(slide.get(), record, index, viewed.viewings.size() > 1);
  body += section(
      "Actions",
      shown.size() < record.actions.size()
          ? fmt::format("The {} that lasted longest, in order of time. actions.json has them all.", shown.size())
          : "In order of time.",
      html(R"(<div class="crops">{}</div>)", cards));
  const ViewingLink counts("", record);
  write_page(path, slide ? "The viewing of " + viewed.name : "The viewing of a slide",
             fmt::format("Viewings: {}. Inspects: {}. Peeks: {}. The scan's objective is {:.3g}x.",
                         viewed.viewings.size(), counts.inspects, counts.peeks, viewed.slide.objective),
             body);
}

void write_viewing_index(const fs::path& path, std::span<const ViewingLink> links) {
  Html rows;
  for (const auto& [folder, inspects, peeks, seconds] : links)
    rows += html(R"(<tr><td><a href="{}/report.html">{}</a><td>{}<td>{}<td>{:.0f})"
                 "\n",
                 url_segment(folder), folder, inspects, peeks, seconds);
  write_page(path, "Viewings", "Where each slide was looked at.",
             html("<table><tr><th>Slide<th>Inspects<th>Peeks<th>Their seconds{}</table>", rows));
}

}  // namespace pathvg::viewing
