#include "apps/search/tables.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/core/csv.h"
#include "base/core/strings.h"

namespace pathvg::search {
namespace {

/// By the names of the columns. What is unknown is left out.
Json summary_cells(const SlideOutcome& outcome, const Tally& tally) {
  Json cells = tallies_to_json({&tally, 1})[0];
  cells["complete"] = outcome.error.empty();
  if (tally.hot_spot) {
    const auto& [field, count] = *tally.hot_spot;
    cells["hot_spot_count"] = count;
    if (count > 0)
      cells.update(
          {{"hot_spot_x1", field.x1}, {"hot_spot_y1", field.y1}, {"hot_spot_x2", field.x2}, {"hot_spot_y2", field.y2}});
  }
  if (tally.validation)
    cells.update({{"precision", tally.validation->precision},
                  {"recall", tally.validation->recall},
                  {"validation_targets", tally.validation->targets}});
  return cells;
}

/// The manifest's own columns follow ours, and one that has the name of one of ours is told apart from it.
Json manifest_cells(const SlideOutcome& outcome, std::span<const std::string> ours) {
  Json cells = Json::object();
  for (const auto& [heading, value] : outcome.columns)
    cells[std::ranges::count(ours, heading) > 0 ? "manifest_" + heading : heading] =
        value.empty() ? Json() : Json(value);
  return cells;
}

std::string csv_cell(const std::string& column, const Json& value) {
  if (value.is_null()) return "";
  if (column == "status") return value;
  if (value.is_string()) return csv_text(value.get<std::string>());
  if (!value.is_number_float()) return value.dump();
  if (column == "score") return fmt::format("{:.4f}", value.get<double>());
  const bool is_corner = column.ends_with('1') || column.ends_with("x2") || column.ends_with("y2");
  return is_corner ? fmt::format("{:.0f}", value.get<double>()) : fmt::format("{:.6g}", value.get<double>());
}

void write_csv(const fs::path& path, const Table& table) {
  AtomicFile file(path);
  std::vector<std::string> headings;
  // A manifest's headings are the user's text.
  for (const std::string& column : table.columns)
    headings.push_back(column.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos
                           ? column
                           : csv_text(column));
  file.write(fmt::format("{}\n", fmt::join(headings, ",")));
  for (const Json& row : table.rows) {
    std::vector<std::string> cells;
    for (const std::string& column : table.columns) cells.push_back(csv_cell(column, row[cells.size()]));
    file.write(fmt::format("{}\n", fmt::join(cells, ",")));
  }
  file.commit();
}

}  // namespace

Table summary_table(std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  const std::vector<std::string> ours = split(
      "slide text outline status complete count tissue_mm2 per_mm2 tissue_share hot_spot_count hot_spot_x1 hot_spot_y1 "
      "hot_spot_x2 hot_spot_y2 why_no_count threshold precision recall validation_targets model_count accepted "
      "rejected",
      ' ');
  Table table{ours, {}};
  for (const SlideOutcome& outcome : outcomes) {
    for (const Json cells = manifest_cells(outcome, ours); const auto& cell : cells.items()) {
      if (std::ranges::count(table.columns, cell.key()) == 0) table.columns.push_back(cell.key());
    }
  }
  const auto add_row = [&](const SlideOutcome& outcome, Json cells) {
    cells["slide"] = outcome.name;
    cells.update(manifest_cells(outcome, ours));
    Json& row = table.rows.emplace_back(Json::array());
    for (const std::string& column : table.columns) row.push_back(cells.value(column, Json()));
  };
  for (const SlideOutcome& outcome : outcomes) {
    for (const Tally& tally : outcome.tallies) add_row(outcome, summary_cells(outcome, tally));
    for (const std::string& text : outcome.tallies.empty() ? texts : texts.first(0))
      add_row(outcome, {{"text", text},
                        {"outline", ""},
                        {"status", "failed"},
                        {"complete", false},
                        {"why_no_count", "the search failed"}});
  }
  return table;
}

Table regions_table(std::span<const SlideOutcome> outcomes) {
  Table table{{"slide", "text", "rank", "score", "x1", "y1", "x2", "y2", "width_um", "height_um", "verdict"}, {}};
  for (const SlideOutcome& outcome : outcomes) {
    const auto microns = [&](double pixels) { return outcome.mpp > 0 ? Json(pixels * outcome.mpp) : Json(); };
    for (size_t rank = 1; const auto& [box, score, text] : outcome.regions) {
      const std::string verdict = rank <= outcome.verdicts.size() ? outcome.verdicts[rank - 1] : "";
      table.rows.push_back({outcome.name, text, rank++, score, box.x1, box.y1, box.x2, box.y2, microns(box.width()),
                            microns(box.height()), verdict.empty() ? Json() : Json(verdict)});
    }
  }
  return table;
}

void write_tables(const fs::path& folder, std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  write_csv(folder / "summary.csv", summary_table(outcomes, texts));
  write_csv(folder / "regions.csv", regions_table(outcomes));
}

}  // namespace pathvg::search
