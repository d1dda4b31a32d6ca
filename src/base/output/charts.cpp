#include "base/output/charts.h"

#include <array>
#include <cmath>

namespace pathvg {
namespace {

/// These are from Okabe and Ito's palette, whose colours colour-blind readers can tell apart.
constexpr std::array series_colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7"};
const cv::Rect2d plot_area(42, 10, 304, 180);

struct Axis {
  double step;
  double end;
};

/// Chooses an axis from 0 to at least `largest`, in about five steps of 1, 2 or 5 times a power of ten.
Axis round_axis(double largest) {
  const double rough = std::max(largest, 1e-9) / 5;
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * decade;
  for (const double factor : {5, 2, 1}) step = factor * decade >= rough * 0.999 ? factor * decade : step;
  return {step, step * std::max(1.0, std::ceil(largest / step - 1e-9))};
}

Html level_lines(const Axis& axis) {
  Html lines;
  for (int tick = 0; tick <= std::lround(axis.end / axis.step); ++tick) {
    const double y = plot_area.br().y - plot_area.height * tick * axis.step / axis.end;
    lines += html(R"(<path d="M{} {:.1f}h{}" stroke="#e3e6ea"/><text x="{}" y="{:.1f}" text-anchor="end">{:g}</text>)",
                  plot_area.x, y, plot_area.width, plot_area.x - 6, y + 4, tick * axis.step);
  }
  return lines;
}

Html centred_text(double x, double y, std::string_view text) {
  return html(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="middle">{}</text>)", x, y, text);
}

Html chart_figure(std::string_view title, const Html& shapes, const Html& legend) {
  return html(R"(<figure><b>{0}</b><svg viewBox="0 0 370 228" role="img" aria-label="{0}">{1}</svg>)"
              "<figcaption>{2}</figcaption></figure>\n",
              title, shapes, legend);
}

}  // namespace

Html line_chart(const LineChart& chart) {
  cv::Point2d largest(-1, chart.top);
  for (const Series& series : chart.series) {
    for (const auto& [x, y] : series.points) largest = {std::max(largest.x, x), std::max(largest.y, y)};
  }
  if (largest.x < 0) return {};
  const Axis across = round_axis(largest.x);
  const Axis up = round_axis(largest.y);
  Html shapes = level_lines(up);
  for (int tick = 0; tick <= std::lround(across.end / across.step); ++tick)
    shapes += centred_text(plot_area.x + plot_area.width * tick * across.step / across.end, 206,
                           fmt::format("{:g}", tick * across.step));
  shapes += centred_text(plot_area.x + plot_area.width / 2, 223, chart.x_label);
  Html legend;
  for (size_t index = 0; const Series& series : chart.series) {
    const char* colour = series.is_baseline ? "#8a93a0" : series_colours[index++ % series_colours.size()];
    std::string points;
    for (const auto& [x, y] : series.points) {
      const cv::Point2d at(plot_area.x + plot_area.width * x / across.end,
                           plot_area.br().y - plot_area.height * y / up.end);
      points += fmt::format("{:.1f},{:.1f} ", at.x, at.y);
      if (series.points.size() < 30)
        shapes += html(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>)", at.x, at.y, colour);
    }
    shapes += html(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)", points, colour);
    legend += html(R"(<span class="legend"><i class="key" style="background:{}"></i>{}</span> )", colour, series.name);
  }
  return chart_figure(chart.title, shapes, legend);
}

Html bar_chart(std::string_view title, const std::vector<Bar>& bars) {
  Html shapes = level_lines(round_axis(100));
  const double slot = plot_area.width / static_cast<double>(bars.size());
  const double width = std::min(0.6 * slot, 60.0);
  const auto height_of = [](double fraction) { return plot_area.br().y - plot_area.height * fraction; };
  for (double x = plot_area.x + slot / 2; const auto& [label, rows, share, low, high] : bars) {
    shapes += html(R"(<path d="M{:.1f} {}V{:.1f}h{:.1f}V{}z" fill="#7db7dc"><title>{:.1f}%</title></path>)",
                   x - width / 2, height_of(0), height_of(share), width, height_of(0), 100 * share);
    shapes += html(R"(<path d="M{:.1f} {:.1f}h8m-4 0V{:.1f}m-4 0h8" stroke="#1d2430" fill="none"/>)", x - 4,
                   height_of(low), height_of(high));
    shapes += html(R"(<text x="{:.1f}" y="206" text-anchor="middle" style="font-size:10px">{}</text>)", x, label);
    shapes += centred_text(x, 223, fmt::format("n = {}", rows));
    x += slot;
  }
  return chart_figure(title, shapes, {});
}

}  // namespace pathvg
