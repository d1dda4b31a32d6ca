#include "data/metrics/prediction_files.h"

#include <nlohmann/json.hpp>

#include <unordered_map>
#include <unordered_set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"

namespace pathvg::metrics {
namespace {

struct PredictedRow {
  Box box;
  std::string image;  // The base name. This and the next two are empty if the line has none.
  std::string bbox_id;
  std::string expression;
  size_t line = 0;
};

std::vector<PredictedRow> read_predicted_rows(const fs::path& path) {
  std::vector<PredictedRow> rows;
  datasets::refuse_bad_rows(read_jsonl(path, [&](const Json& row, size_t line) {
    if (!row.contains("pred_box")) refuse("the row has no pred_box");
    const auto text = [&](const char* key) {
      return row.contains(key) && row[key].is_string() ? row[key].get<std::string>() : "";
    };
    rows.push_back({.box = parse_box(row["pred_box"], "pred_box"),
                    .image = datasets::base_name(text("image")),
                    .bbox_id = datasets::parse_id(row, "bbox_id"),
                    .expression = text("expression"),
                    .line = line});
  }));
  const auto empty = std::ranges::count_if(rows, [](const PredictedRow& row) { return row.box.area() == 0; });
  if (empty > 0)
    log_warning("{}: {} boxes are empty or inverted, and count as misses; pred_box is [x1, y1, x2, y2]", path.string(),
                empty);
  return rows;
}

/// Whether a line's image and expression, where it has them, are the row's. Other tools often tidy the expression, so
/// only its letters and digits count.
bool could_answer(const PredictedRow& predicted, const datasets::Annotation& row) {
  const std::string said = letters_and_digits(predicted.expression);
  return (predicted.image.empty() || predicted.image == datasets::base_name(row.image)) &&
         (said.empty() || std::ranges::find(row.expressions, said, letters_and_digits) != row.expressions.end());
}

std::string row_key(const std::string& image, const std::string& bbox_id) {
  return datasets::base_name(image) + "/" + bbox_id;
}

bool can_match_by_key(const std::vector<PredictedRow>& predicted, std::span<const datasets::Split> splits) {
  std::unordered_set<std::string> keys;
  for (const datasets::Split& split : splits) {
    for (const datasets::Annotation& row : split.rows) {
      if (row.bbox_id.empty() || !keys.insert(row_key(row.image, row.bbox_id)).second) return false;
    }
  }
  return std::ranges::none_of(predicted,
                              [](const PredictedRow& row) { return row.image.empty() || row.bbox_id.empty(); });
}

/// Puts the predicted lines in the order of the splits' rows, matching them by image and bbox_id.
std::vector<PredictedRow> matched_by_key(const fs::path& path, const std::vector<PredictedRow>& predicted,
                                         std::span<const datasets::Split> splits) {
  std::unordered_map<std::string, const PredictedRow*> by_key;
  for (const PredictedRow& row : predicted) {
    if (!by_key.emplace(row_key(row.image, row.bbox_id), &row).second)
      refuse("{}:{}: a second prediction for bbox_id {} of {}", path.string(), row.line, row.bbox_id, row.image);
  }
  std::vector<PredictedRow> ordered;
  std::vector<std::string> missing;
  for (const datasets::Split& split : splits) {
    for (const datasets::Annotation& row : split.rows) {
      if (const auto found = by_key.find(row_key(row.image, row.bbox_id)); found != by_key.end()) {
        ordered.push_back(*found->second);
      } else {
        missing.push_back(fmt::format("{}: bbox_id {} of {}", split.place(row), row.bbox_id, row.image));
      }
    }
  }
  if (!missing.empty())
    refuse("{}: has no prediction for {} rows:{}", path.string(), missing.size(), list_some(missing));
  return ordered;
}

}  // namespace

Json prediction_to_json(const datasets::Annotation& row, const ScoredBox& prediction) {
  Json line = {{"image", row.image},
               {"expression", row.expressions[0]},
               {"bbox", box_to_json(row.box)},
               {"pred_box", box_to_json(prediction.box)},
               {"iou", iou(row.box, prediction.box)},
               {"score", prediction.score}};
  if (!row.bbox_id.empty()) line["bbox_id"] = row.bbox_id;
  return line;
}

void write_predictions(const fs::path& path, const datasets::Split& split, std::span<const ScoredBox> predictions) {
  AtomicFile file(path);
  for (size_t index = 0; const datasets::Annotation& row : split.rows)
    file.write(json_line(prediction_to_json(row, predictions[index++])));
  file.commit();
}

std::vector<std::vector<ScoredBox>> read_predictions(const fs::path& path, std::span<const datasets::Split> splits) {
  std::vector<PredictedRow> predicted = read_predicted_rows(path);
  if (can_match_by_key(predicted, splits)) predicted = matched_by_key(path, predicted, splits);
  size_t rows = 0;
  for (const datasets::Split& split : splits) rows += split.rows.size();
  if (predicted.size() != rows)
    refuse("{}: has {} predictions for {} rows; name the split that they are for with --test_split", path.string(),
           predicted.size(), rows);

  std::vector<std::vector<ScoredBox>> boxes;
  for (auto next = predicted.begin(); const datasets::Split& split : splits) {
    boxes.emplace_back();
    for (const datasets::Annotation& row : split.rows) {
      if (!could_answer(*next, row)) {
        refuse("{}:{}: its image or expression is not that of {}; keep the split's order, or give each row its bbox_id",
               path.string(), next->line, split.place(row));
      }
      boxes.back().push_back({next++->box});
    }
  }
  return boxes;
}

}  // namespace pathvg::metrics
