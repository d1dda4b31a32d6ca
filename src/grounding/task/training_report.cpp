#include "grounding/task/training_report.h"

#include <nlohmann/json.hpp>
#include <opencv2/core.hpp>

#include <ranges>

#include "base/core/json.h"
#include "base/geometry/tracing.h"
#include "base/output/charts.h"
#include "base/output/pictures.h"

namespace pathvg::tasks {
namespace {

constexpr int samples_shown = 18;

Html sample_card(const pipeline::Sample& sample, const std::string& place) {
  const int side = sample.placement.canvas;
  image::Image canvas(side, side, cv::Vec3b(124, 116, 104));  // The mean colour, which the model's padding stands for.
  sample.pixels.copyTo(canvas(cv::Rect({sample.placement.left, sample.placement.top}, sample.pixels.size())));
  Html marks;
  for (const auto& [x1, y1, x2, y2] : sample.targets)
    marks += box_mark({x1 * side, y1 * side, x2 * side, y2 * side}, truth_colour);
  return card(picture(canvas, 320, {0, 0, 1.0 * side, 1.0 * side}, marks), sample.texts[0],
              sample.targets.empty() ? "nothing to find; " + place : place);
}

Series series_of(const std::vector<Json>& rows, std::string name, const char* pointer, double factor = 1) {
  Series series{std::move(name)};
  const Json::json_pointer key(pointer);
  for (const Json& row : rows) {
    if (row.contains(key) && row[key].is_number())
      series.points.emplace_back(row.value("step", 0.0), factor * row[key].get<double>());
  }
  return series;
}

Html training_curves(const std::vector<Json>& rows) {
  if (rows.empty()) return html("<p>No step has been logged yet.</p>");
  const Series accuracy = series_of(rows, "Acc@0.50", "/val/Acc@0.50", 100);
  Html state = html("Step {}, in epoch {}.", rows.back().value("step", 0), rows.back().value("epoch", 0));
  const Series precision = series_of(rows, "AP50", "/val/AP50", 100);
  const Series& decisive = precision.points.empty() ? accuracy : precision;
  if (const auto best = std::ranges::max_element(decisive.points, {}, &cv::Point2d::y); best != decisive.points.end())
    state +=
        html(" The best validation {} is <b>{:.1f}%</b>, first reached at step {}.", decisive.name, best->y, best->x);
  return html(R"(<p>{}</p><div class="charts">{}{}{}</div>)", state,
              line_chart({"Training loss",
                          "step",
                          {series_of(rows, "weighted sum", "/loss"), series_of(rows, "L1", "/l1"),
                           series_of(rows, "GIoU", "/giou"), series_of(rows, "score", "/score")}}),
              line_chart({.title = "Validation (%)",
                          .x_label = "step",
                          .series = {accuracy, series_of(rows, "Acc@0.70", "/val/Acc@0.70", 100),
                                     series_of(rows, "mean IoU", "/val/Mean_iou", 100), precision},
                          .top = 100}),
              line_chart({"Learning rate (thousandths)", "step", {series_of(rows, "lr", "/lr", 1000)}}));
}

Html crop_card(const outlining::Crop& crop, const std::string& image) {
  Html marks;
  for (const cv::Mat1b& classes : {cv::Mat1b(crop.labels.names + 1), crop.labels.tissue}) {
    for (const auto& [number, pixels] : patches_of(classes)) {
      for (const Shape& shape : number == outlining::unlabelled ? std::vector<Shape>() : outlines_of(pixels))
        marks += shape_mark(shape, css_colour(number - 1));
    }
  }
  return card(picture(crop.pixels, 320, {0, 0, 1.0 * crop.pixels.cols, 1.0 * crop.pixels.rows}, marks),
              datasets::base_name(image), "");
}

Html object_curves(const std::vector<Json>& rows) {
  LineChart losses{"Training loss", "step", {}};
  for (const std::string name : {"loss", "outline", "name", "tissue"})
    losses.series.push_back(series_of(rows, name, ("/" + name).c_str()));
  LineChart scores{.title = "Validation (%)", .x_label = "step", .series = {}, .top = 100};
  for (const std::string name : {"PQ", "class_PQ", "point_F1", "class_point_F1", "mIoU"}) {
    if (Series series = series_of(rows, name, ("/val/" + name).c_str(), 100); !series.points.empty())
      scores.series.push_back(std::move(series));
  }
  return html(R"(<div class="charts">{}{}</div>)", line_chart(losses), line_chart(scores));
}

}  // namespace

TrainingReport::TrainingReport(const pipeline::TrainingSet& set, std::string summary) : summary_(std::move(summary)) {
  for (const std::vector<size_t> order = set.order(0); const size_t row : order | std::views::take(samples_shown))
    samples_ += sample_card(set.sample(row, 0), fmt::format("line {}", set.line_of(row)));
}

TrainingReport::TrainingReport(const outlining::CropSet& crops, std::string summary)
    : summary_(std::move(summary)), is_of_objects_(true) {
  for (int number = 0; number < samples_shown; ++number) {
    const outlining::Crop crop = crops.crop(number, 0);
    samples_ += crop_card(crop, crops.images()[crop.image].name);
  }
}

void TrainingReport::write(const fs::path& path, const std::vector<Json>& metrics) const {
  Html body = section("Progress", "Written again after each epoch.",
                      is_of_objects_ && !metrics.empty() ? object_curves(metrics) : training_curves(metrics));
  body += section(
      "What the model sees",
      is_of_objects_
          ? "Some training crops, with the edge of each class in its colour. The edges should follow the tissue."
          : "The first training rows, augmented. Each text should still describe its green box.",
      gallery(samples_));
  write_page(path, "Training", summary_, body);
}

}  // namespace pathvg::tasks
