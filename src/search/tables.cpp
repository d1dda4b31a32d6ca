#include "pathvg/search/tables.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "pathvg/core/csv.h"

namespace pathvg::search {
namespace {

Json summary_row(const SlideOutcome& outcome, const Tally& tally) {
  std::string status = tally.count > 0 ? "found" : "no_match";
  if (tally.count == 0 && !tally.tissue_share) status = "no_tissue";
  Json row = {outcome.name,
              tally.text,
              tally.outline,
              status,
              outcome.error.empty(),
              tally.count,
              number_or_null(tally.tissue_mm2),
              number_or_null(tally.per_mm2()),
              number_or_null(tally.tissue_share)};
  if (tally.hot_spot) {
    const auto& [field, count] = *tally.hot_spot;
    row.insert(row.end(), {count, field.x1, field.y1, field.x2, field.y2});
  } else if (tally.tissue_mm2) {
    row.push_back(0);
  }
  return row;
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
  file.write(fmt::format("{}\n", fmt::join(table.columns, ",")));
  for (const Json& row : table.rows) {
    std::vector<std::string> cells;
    for (const std::string& column : table.columns) cells.push_back(csv_cell(column, row[cells.size()]));
    file.write(fmt::format("{}\n", fmt::join(cells, ",")));
  }
  file.commit();
}

}  // namespace

Table summary_table(std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  Table table{{"slide", "text", "outline", "status", "complete", "count", "tissue_mm2", "per_mm2", "tissue_share",
               "hot_spot_count", "hot_spot_x1", "hot_spot_y1", "hot_spot_x2", "hot_spot_y2"},
              {}};
  for (const SlideOutcome& outcome : outcomes) {
    for (const Tally& tally : outcome.tallies) table.rows.push_back(summary_row(outcome, tally));
    if (!outcome.tallies.empty()) continue;
    for (const std::string& text : texts) table.rows.push_back({outcome.name, text, "", "failed", false});
  }
  for (Json& row : table.rows) row.insert(row.end(), table.columns.size() - row.size(), Json());
  return table;
}

Table regions_table(std::span<const SlideOutcome> outcomes) {
  Table table{{"slide", "text", "rank", "score", "x1", "y1", "x2", "y2", "width_um", "height_um"}, {}};
  for (const SlideOutcome& outcome : outcomes) {
    const auto microns = [&](double pixels) { return outcome.mpp > 0 ? Json(pixels * outcome.mpp) : Json(); };
    for (size_t rank = 1; const auto& [box, score, text] : outcome.regions)
      table.rows.push_back({outcome.name, text, rank++, score, box.x1, box.y1, box.x2, box.y2, microns(box.width()),
                            microns(box.height())});
  }
  return table;
}

void write_tables(const fs::path& folder, std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  write_csv(folder / "summary.csv", summary_table(outcomes, texts));
  write_csv(folder / "regions.csv", regions_table(outcomes));
}

}  // namespace pathvg::search
