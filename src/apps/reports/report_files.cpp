#include "apps/reports/report_files.h"

#include <nlohmann/json.hpp>

#include <unordered_map>

#include "apps/reports/report.h"
#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/patients.h"
#include "base/core/strings.h"
#include "base/image/image.h"
#include "base/text/unicode.h"
#include "data/importers/foreign_boxes.h"
#include "data/slide/slide.h"
#include "data/splits/annotation.h"

namespace pathvg::reports {
namespace {

/// ROUGE takes time in proportion to the product of two reports' lengths.
constexpr size_t longest_report = 20'000;
constexpr size_t longest_id = 1000;

const ColumnNames id_columns{"slide", "slideid", "slidename", "wsi",     "filename",
                             "file",  "path",    "image",     "imageid", "id"};

ColumnNames text_columns(const std::string& label_column) {
  return label_column.empty() ? ColumnNames{"report", "label", "diagnosis", "class"}
                              : ColumnNames{letters_and_digits(label_column)};
}

SlideReport report_of(const CsvRecord& keys, const CsvRecord& values, const std::string& label_column) {
  const auto cell = [&](std::optional<size_t> column) {
    return column && !is_missing_cell(values[*column]) ? without_zero_fraction(values[*column]) : "";
  };
  const std::optional<size_t> slide = find_column(keys, id_columns);
  const std::optional<size_t> patient = find_column(keys, patient_columns);
  const std::optional<size_t> sample = find_column(keys, {"sampleid", "sample"});
  const std::optional<size_t> text = find_column(keys, text_columns(label_column));
  if (!slide && !sample && !patient)
    refuse("needs an \"id\", a \"slide\" or a \"patient\", and has only {}", fmt::join(keys, ", "));
  if (!text)
    refuse("needs a \"{}\", and has only {}; --label_column names another",
           label_column.empty() ? "report\" or a \"label" : label_column, fmt::join(keys, ", "));
  if (!std::ranges::all_of(values, text::is_utf8)) refuse("is not UTF-8; save the table as CSV UTF-8");
  const std::string id(trim(cell(slide ? slide : sample ? sample : patient)));
  if (id.empty() || id.size() > longest_id) refuse("names no slide");
  if (values[*text].size() > longest_report) refuse("its report is past the limit of {} bytes", longest_report);
  return {.id = id,
          .text = cell(text),
          .patient = patient_of(id, std::string(trim(cell(patient)))),
          .is_of_patient = !slide,
          .split = datasets::split_named(cell(find_column(keys, datasets::split_columns)))};
}

std::vector<SlideReport> reports_in_table(const fs::path& path, const std::string& label_column) {
  const CsvTable table = CsvTable::read(path, has_column(text_columns(label_column)));
  std::vector<SlideReport> reports;
  for (const CsvTable::Row& row : table.rows) {
    // TCGA's clinical tables have two more lines of headings.
    if (reports.size() < 2 && row.cells[0].starts_with("CDE_ID:")) {
      reports.clear();
      continue;
    }
    reports.push_back(within(fmt::format("{}: line {}", path.string(), row.line),
                             [&] { return report_of(table.header, row.cells, label_column); }));
  }
  return reports;
}

std::vector<SlideReport> reports_in_json(const fs::path& path, const std::string& label_column) {
  const Json list = read_foreign_json(path);
  if (!list.is_array()) refuse("{}: must be a JSON array of {{\"id\", \"report\"}}", path.string());
  std::vector<SlideReport> reports;
  for (const Json& row : list) {
    within(fmt::format("{}: entry {}", path.string(), reports.size() + 1), [&] {
      if (!row.is_object()) refuse("must be an object, not {}", excerpt(row));
      std::vector<std::string> keys;
      std::vector<std::string> values;
      for (const auto& [key, value] : row.items()) {
        if (value.is_structured()) continue;
        keys.push_back(key);
        values.push_back(value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump());
      }
      reports.push_back(report_of(keys, values, label_column));
    });
  }
  return reports;
}

}  // namespace

std::string slide_key(std::string_view id) {
  const fs::path name = ascii_lower(datasets::base_name(id));
  const bool has_extension = slide::has_scanner_extension(name) || image::has_image_extension(name) ||
                             name.extension() == ".h5" || name.extension() == ".hdf5";
  return has_extension ? slide::stem_of(name) : name.string();
}

std::string patient_of(const std::string& id, const std::string& stated) {
  for (const std::string& patient : {patient_in_name(datasets::base_name(id)), patient_in_name(stated), stated}) {
    if (!patient.empty()) return ascii_lower(patient);
  }
  return slide_key(id);
}

std::vector<SlideReport> read_reports(const fs::path& path, const std::string& label_column) {
  constexpr std::array tables{".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"};
  const bool is_table = std::ranges::count(tables, ascii_lower(path.extension().string())) > 0;
  std::vector<SlideReport> reports;
  std::unordered_map<std::string, size_t> seen;
  for (SlideReport& report : is_table ? reports_in_table(path, label_column) : reports_in_json(path, label_column)) {
    const auto [first, is_new] = seen.try_emplace(slide_key(report.id), reports.size());
    if (is_new) {
      reports.push_back(std::move(report));
      continue;
    }
    const SlideReport& earlier = reports[first->second];
    if (slot_key(earlier.text) != slot_key(report.text) || earlier.patient != report.patient ||
        earlier.split != report.split)
      refuse("{}: has two reports for one slide, under {} and {}", path.string(), earlier.id, report.id);
  }
  return reports;
}

void write_reports(const fs::path& path, std::span<const SlideReport> reports) {
  Json list = Json::array();
  for (const SlideReport& report : reports) list.push_back({{"id", report.id}, {"report", report.text}});
  write_json(path, list);
}

}  // namespace pathvg::reports
