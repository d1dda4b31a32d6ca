#include "data/metrics/score_report.h"

#include "base/output/charts.h"

namespace pathvg::metrics {

void write_score_report(const fs::path& path, const std::string& source, const RegionScores& scores) {
  const auto cells = scores.cells();
  Html body = section("Scores",
                      fmt::format("In percent, on {} slides. A region finds a target at an IoU of {} or more.",
                                  scores.slides, scores.least_iou),
                      html_table(cells));
  Html charts;
  for (const auto& [text, ranking] : scores.by_text) {
    Series curve{text, {{0, 0}}};
    for (const FrocPoint& point : froc_curve(ranking))
      curve.points.emplace_back(static_cast<double>(point.false_positives) / static_cast<double>(scores.slides),
                                100 * point.sensitivity);
    // The curve runs level to the FROC score's last rate, so that one without a false region is still a line.
    curve.points.emplace_back(std::max(8.0, curve.points.back().x), curve.points.back().y);
    charts +=
        line_chart({.title = "Targets found (%)", .x_label = "false regions a slide", .series = {curve}, .top = 100});
  }
  body +=
      section("FROC curves",
              "Each follows the regions from the most confident down, and ends at the search's threshold. Search with "
              "--min_score 0.05 for the whole curve.",
              html(R"(<div class="charts">{}</div>)", charts));
  write_page(path, "Search against annotations", source, body);
}

}  // namespace pathvg::metrics
