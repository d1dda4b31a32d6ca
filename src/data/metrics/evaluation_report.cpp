#include "data/metrics/evaluation_report.h"

#include <numeric>

#include "base/output/charts.h"
#include "base/output/pictures.h"
#include "pathvg/core/error.h"

namespace pathvg::metrics {
namespace {

constexpr size_t rows_in_gallery = 12;

std::vector<std::string> score_cells(const std::string& name, size_t rows, const Headline& figures) {
  std::vector cells{name, std::to_string(rows)};
  for (const auto& [value, low, high] : figures)
    cells.push_back(fmt::format("{:.2f} ({:.1f} to {:.1f})", 100 * value, 100 * low, 100 * high));
  return cells;
}

Html scores_table(std::span<const SplitResult> results) {
  Cells rows{{"Split", "Rows", "Acc@0.50", "Acc@0.70", "Mean IoU"}};
  const auto add = [&](const SplitResult& result, const char* suffix, const Headline& figures) {
    rows.push_back(score_cells(result.split->name + suffix, result.split->rows.size(), figures));
  };
  for (const SplitResult& result : results) {
    add(result, "", result.own.headline);
    if (result.gain) add(result, ", less the other run", *result.gain);
    if (result.text_alone) add(result, ", text alone", result.text_alone->headline);
  }
  return html_table(rows);
}

Html table_of_breakdown(const Breakdown& breakdown) {
  Cells rows{{breakdown.key, "Rows", "Acc@0.50", "Acc@0.70", "Mean IoU"}};
  for (const auto& [label, count, figures] : breakdown.strata) rows.push_back(score_cells(label, count, figures));
  return html_table(rows);
}

Html detection_table(const SplitResult& result) {
  constexpr size_t most_texts = 200;
  if (!result.has_many_targets || !result.detection) return {};
  auto cells = result.detection->cells();
  if (cells.size() > most_texts + 2) cells.erase(cells.begin() + 1 + most_texts, cells.end() - 1);
  Html scores = html_table(cells);
  scores += html(
      "<p>Precision and recall are of the boxes that reach the threshold. The count error is how many "
      "boxes too many or too few an image has, on average.</p>");
  if (result.ceiling < 1) scores += html(R"(<p class="warning">{}.</p>)", describe_ceiling(result));
  return scores;
}

Series accuracy_curve(std::string name, const Metrics& metrics, bool is_baseline) {
  Series series{std::move(name), {}, is_baseline};
  for (int step = 0; step <= 50; ++step) series.points.emplace_back(step / 50.0, 100 * metrics.accuracy(step / 50.0));
  return series;
}

Html strata_chart(std::string_view title, const std::vector<Stratum>& strata) {
  std::vector<Bar> bars;
  for (const auto& [label, rows, figures] : strata)
    bars.push_back({label, rows, figures[0].value, figures[0].low, figures[0].high});
  return bar_chart(title, bars);
}

Html split_charts(const SplitResult& result) {
  LineChart curves{.title = "Accuracy (%) against threshold",
                   .x_label = "IoU threshold",
                   .series = {accuracy_curve("predictions", result.own.metrics, false)},
                   .top = 100};
  if (result.text_alone) curves.series.push_back(accuracy_curve("text alone", result.text_alone->metrics, true));
  return html(
      R"(<div class="charts">{}{}{}</div>)", line_chart(curves),
      strata_chart(result.split->knows_sizes() ? "Acc@0.50 by box side over image side" : "Acc@0.50 by box side",
                   by_box_size(*result.split, result.predictions)),
      strata_chart("Acc@0.50 by position words", by_position_words(*result.split, result.predictions)));
}

Html row_card(const SplitResult& result, size_t index) {
  const datasets::Annotation& row = result.split->rows[index];
  Html marks = box_mark(row.box, truth_colour);
  marks += box_mark(result.predictions[index].box, prediction_colour);
  const std::string detail =
      fmt::format("IoU {:.2f}; {}", result.own.metrics.ious()[index], datasets::base_name(row.image));
  try {
    const image::Image image = image::read_image(row.file);
    return card(picture(image, 360, {0, 0, 1.0 * image.cols, 1.0 * image.rows}, marks), row.expressions[0], detail);
  } catch (const InputError&) {
    return card({}, row.expressions[0], detail + " (no image)");
  }
}

Html split_galleries(const SplitResult& result) {
  const std::vector<double>& ious = result.own.metrics.ious();
  std::vector<size_t> order(ious.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t row) { return ious[row]; });
  const size_t misses = std::ranges::count_if(ious, [](double value) { return value <= 0.5; });
  const size_t hits = ious.size() - misses;
  Html worst;
  for (size_t i = 0; i < std::min(misses, rows_in_gallery); ++i) worst += row_card(result, order[i]);
  Html spread;
  for (size_t i = 0, shown = std::min(hits, rows_in_gallery); i < shown; ++i)
    spread += row_card(result, order[ious.size() - 1 - i * (hits - 1) / std::max<size_t>(shown - 1, 1)]);
  return html(
      "<h3>Hits: {}, shown evenly from the highest IoU to the lowest</h3>{}<h3>Misses: {}, the worst first</h3>{}",
      hits, gallery(spread), misses, gallery(worst));
}

}  // namespace

void write_evaluation_report(const fs::path& path, const std::string& source, std::span<const SplitResult> results) {
  Html body =
      section("Scores",
              "In percent, with 95% intervals from a bootstrap over images, or over patients or slides where the rows "
              "name several. "
              "\"Text alone\" answers each expression with its median training box, and needs the training split.",
              scores_table(results));
  for (const SplitResult& result : results) {
    Html contents = detection_table(result);
    for (const Breakdown& breakdown : result.breakdowns) contents += table_of_breakdown(breakdown);
    contents += split_charts(result);
    contents += split_galleries(result);
    body += section(
        result.split->name,
        fmt::format("{} rows in {} independent units. In the pictures the truth is green, and the prediction amber.",
                    result.split->rows.size(), result.bootstrap.units()),
        contents);
  }
  write_page(path, "Evaluation", source, body);
}

}  // namespace pathvg::metrics
