#include "pathvg/reports/report_files.h"

#include <nlohmann/json.hpp>

#include <regex>
#include <unordered_map>

#include "pathvg/core/csv.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"
#include "pathvg/datasets/annotation.h"
#include "pathvg/image/image.h"
#include "pathvg/slide/slide.h"
#include "pathvg/text/unicode.h"

namespace pathvg::reports {
namespace {

/// ROUGE takes time in proportion to the product of two reports' lengths.
constexpr size_t longest_report = 20'000;
constexpr size_t longest_id = 1000;

/// The names that a field goes by, as letters_and_digits spells them. The first that a file has is used.
using FieldNames = std::vector<std::string>;
const FieldNames id_names{"slide", "slideid", "wsi", "filename", "file", "path", "image", "imageid", "id"};
const FieldNames text_names{"report", "label", "diagnosis", "class"};
const FieldNames patient_names{"patient", "patientid", "case", "caseid"};

/// The place of a field among a row's keys or a table's columns, or their number if it is not there.
size_t find_field(const std::vector<std::string>& keys, const FieldNames& names) {
  for (const std::string& name : names) {
    if (const auto found = std::ranges::find(keys, name, letters_and_digits); found != keys.end())
      return found - keys.begin();
  }
  return keys.size();
}

/// A spreadsheet may have saved the label or the id 1 as 1.0.
std::string as_typed(const std::string& text) {
  const size_t point = text.find('.');
  const bool is_whole = point != std::string::npos && text.find_first_not_of('0', point + 1) == std::string::npos;
  return is_whole && parse_number(text) ? text.substr(0, point) : text;
}

std::string patient_in(const std::string& key) {
  static const std::regex known(R"((pit_\d+_\d+)_\d+|(tcga-\w\w-\w{4})-.*)");
  std::smatch parts;
  return std::regex_match(key, parts, known) ? parts[1].str() + parts[2].str() : key;
}

SlideReport report_of(const std::vector<std::string>& keys, std::vector<std::string> values,
                      const std::string& label_column) {
  const size_t id = find_field(keys, id_names);
  const size_t text =
      find_field(keys, label_column.empty() ? text_names : FieldNames{letters_and_digits(label_column)});
  if (id == keys.size()) refuse("needs an \"id\" or a \"slide\", and has only {}", fmt::join(keys, ", "));
  if (text == keys.size())
    refuse("needs a \"{}\", and has only {}; --label_column names another",
           label_column.empty() ? "report\" or a \"label" : label_column, fmt::join(keys, ", "));
  if (values.size() > keys.size()) refuse("has more cells than the header; a text with a comma needs quotes");
  values.resize(keys.size() + 1);  // The last stands for a field that is absent.
  if (!std::ranges::all_of(values, text::is_utf8)) refuse("is not UTF-8; save the table as CSV UTF-8");
  if (trim(values[id]).empty() || values[id].size() > longest_id) refuse("names no slide");
  if (values[text].size() > longest_report) refuse("its report is past the limit of {} bytes", longest_report);
  if (is_missing_cell(values[text])) values[text].clear();
  if (std::string& patient = values[find_field(keys, patient_names)]; is_missing_cell(patient)) patient.clear();
  SlideReport report{as_typed(std::string(trim(values[id]))), as_typed(values[text]),
                     ascii_lower(as_typed(std::string(trim(values[find_field(keys, patient_names)]))))};
  if (report.patient.empty()) report.patient = patient_in(slide_key(report.id));
  return report;
}

std::vector<SlideReport> reports_in_table(const fs::path& path, const std::string& label_column) {
  std::vector<SlideReport> reports;
  CsvRecord header;
  read_csv_file(path, [&](const CsvRecord& cells, size_t line) {
    if (header.empty()) {
      header = cells;
    } else {
      reports.push_back(within(fmt::format("line {}", line), [&] { return report_of(header, cells, label_column); }));
    }
  });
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

std::vector<SlideReport> read_reports(const fs::path& path, const std::string& label_column) {
  const std::string extension = ascii_lower(path.extension().string());
  const bool is_table = extension == ".csv" || extension == ".tsv" || extension == ".txt";
  std::vector<SlideReport> reports =
      is_table ? reports_in_table(path, label_column) : reports_in_json(path, label_column);
  std::unordered_map<std::string, const SlideReport*> seen;
  for (const SlideReport& report : reports) {
    if (const auto [first, is_new] = seen.try_emplace(slide_key(report.id), &report); !is_new)
      refuse("{}: has two reports for one slide, under {} and {}", path.string(), first->second->id, report.id);
  }
  return reports;
}

void write_reports(const fs::path& path, std::span<const SlideReport> reports) {
  Json list = Json::array();
  for (const SlideReport& report : reports) list.push_back({{"id", report.id}, {"report", report.text}});
  write_json(path, list);
}

}  // namespace pathvg::reports
