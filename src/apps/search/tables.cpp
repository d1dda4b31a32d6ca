#include "apps/search/tables.h"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "base/core/patients.h"
#include "data/slide/cohort.h"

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

constexpr const char* whole_pixels = "{:.0f}";
constexpr const char* six_digits = "{:.6g}";

std::vector<Column> summary_columns(bool of_objects) {
  std::vector<Column> columns{{"slide"},
                              {"text"},
                              {"outline"},
                              {.name = "status", .holds_keywords = true},
                              {"complete"},
                              {"count"},
                              {"tissue_mm2", six_digits},
                              {"per_mm2", six_digits},
                              {"tissue_share", six_digits},
                              {"hot_spot_count"},
                              {"hot_spot_x1", whole_pixels},
                              {"hot_spot_y1", whole_pixels},
                              {"hot_spot_x2", whole_pixels},
                              {"hot_spot_y2", whole_pixels},
                              {"why_no_count"},
                              {"threshold", six_digits},
                              {"precision", six_digits},
                              {"recall", six_digits},
                              {"validation_targets"},
                              {"model_count"},
                              {"accepted"},
                              {"rejected"}};
  if (of_objects) columns.insert(columns.end(), {{"object_share", six_digits}, {"area_mm2", six_digits}});
  return columns;
}

/// The manifest's own columns follow ours, and one that has the name of one of ours is told apart from it.
Json manifest_cells(const SlideOutcome& outcome) {
  static const Table ours(summary_columns(true));
  Json cells = Json::object();
  for (const auto& [heading, value] : outcome.columns)
    cells[ours.has_column(heading) ? "manifest_" + heading : heading] = value.empty() ? Json() : Json(value);
  return cells;
}

Tally sum_of(const std::vector<const SlideOutcome*>& slides, const std::string& text, const std::string& outline) {
  const auto has_answer = [&](const SlideOutcome* slide) {
    return slide->error.empty() && std::ranges::count(slide->tallies, text, &Tally::text) > 0;
  };
  if (!std::ranges::all_of(slides, has_answer)) return {text, outline};
  Tally sum{.text = text, .outline = outline, .count = 0, .tissue_mm2 = 0, .is_of_objects = true, .area_mm2 = 0};
  const auto add = [](auto& total, const auto& more) {
    total = total && more ? std::optional(*total + *more) : std::nullopt;
  };
  for (const SlideOutcome* slide : slides) {
    for (const Tally& tally : slide->tallies) {
      if (tally.text != text || tally.outline != outline) continue;
      add(sum.count, tally.count);
      add(sum.tissue_mm2, tally.tissue_mm2);
      add(sum.area_mm2, tally.area_mm2);
      sum.all_objects += tally.all_objects;
      sum.is_tissue = tally.is_tissue;
    }
  }
  return sum;
}

}  // namespace

Table summary_table(std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  const auto is_of_objects = [](const SlideOutcome& outcome) { return outcome.is_of_objects(); };
  std::vector<Column> columns = summary_columns(std::ranges::any_of(outcomes, is_of_objects));
  for (const SlideOutcome& outcome : outcomes) {
    for (const Json cells = manifest_cells(outcome); const auto& cell : cells.items()) {
      if (std::ranges::count(columns, cell.key(), &Column::name) == 0) columns.push_back({cell.key()});
    }
  }
  Table table(columns);
  const auto add_row = [&](const SlideOutcome& outcome, Json cells) {
    cells["slide"] = outcome.name;
    cells.update(manifest_cells(outcome));
    table.add(cells);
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
  Table table({{"slide"},
               {"text"},
               {"rank"},
               {"score", "{:.4f}"},
               {"x1", whole_pixels},
               {"y1", whole_pixels},
               {"x2", whole_pixels},
               {"y2", whole_pixels},
               {"width_um", six_digits},
               {"height_um", six_digits},
               {"verdict"}});
  for (const SlideOutcome& outcome : outcomes) {
    for (size_t rank = 1; const Region& region : outcome.regions) {
      const auto [x1, y1, x2, y2] = region.box;
      Json row = {{"slide", outcome.name}, {"text", region.text}, {"rank", rank++}, {"score", region.score}};
      row.update({{"x1", x1}, {"y1", y1}, {"x2", x2}, {"y2", y2}});
      if (outcome.mpp > 0) row.update({{"width_um", (x2 - x1) * outcome.mpp}, {"height_um", (y2 - y1) * outcome.mpp}});
      if (region.verdict != Verdict::undecided) row["verdict"] = name_of(region.verdict);
      table.add(row);
    }
  }
  return table;
}

std::optional<Table> patient_table(std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  std::map<std::string, std::vector<const SlideOutcome*>> slides_of;
  for (const SlideOutcome& outcome : outcomes) {
    const std::string patient = slide::ListedSlide{.path = {}, .columns = outcome.columns}.column(patient_columns);
    if (!is_missing_cell(patient)) slides_of[patient].push_back(&outcome);
  }
  if (slides_of.empty()) return std::nullopt;
  Table table({{"patient"},
               {"text"},
               {"outline"},
               {"slides"},
               {"count"},
               {"tissue_mm2", six_digits},
               {"per_mm2", six_digits},
               {"object_share", six_digits},
               {"area_mm2", six_digits}});
  for (const auto& [patient, slides] : slides_of) {
    std::set<std::string> outlines{""};
    for (const SlideOutcome* slide : slides) {
      for (const Tally& tally : slide->tallies) outlines.insert(tally.outline);
    }
    for (const std::string& outline : outlines) {
      for (const std::string& text : texts) {
        Json row = tallies_to_json(std::array{sum_of(slides, text, outline)})[0];
        row.update({{"patient", patient}, {"slides", slides.size()}});
        table.add(row);
      }
    }
  }
  return table;
}

void write_tables(const fs::path& folder, std::span<const SlideOutcome> outcomes, std::span<const std::string> texts) {
  write_file(folder / "summary.csv", summary_table(outcomes, texts).to_csv());
  if (std::ranges::none_of(outcomes, &SlideOutcome::is_of_objects))
    return write_file(folder / "regions.csv", regions_table(outcomes).to_csv());
  AtomicFile all(folder / "regions.csv");
  for (bool has_header = false; const SlideOutcome& outcome : outcomes) {
    if (!outcome.is_of_objects()) continue;
    const File file = open_input(outcome.folder / "regions.csv");
    std::string block(1 << 20, '\0');
    size_t length = std::fread(block.data(), 1, block.size(), file.get());
    size_t start = has_header ? std::min(length, block.find('\n') + 1) : 0;
    while (length > 0) {
      all.write(std::string_view(block).substr(start, length - start));
      start = 0;
      length = std::fread(block.data(), 1, block.size(), file.get());
    }
    has_header = true;
  }
  all.commit();
}

}  // namespace pathvg::search
