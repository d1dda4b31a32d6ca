#include "data/metrics/diagnoses.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/output/table.h"

namespace pathvg::metrics {
namespace {

constexpr int diagnoses_format_version = 1;
constexpr std::array policies{"dropped", "negative", "wrong"};
constexpr std::array diagnosis_figures{"accuracy", "precision", "recall", "specificity"};

std::optional<bool> as_diagnosis(const std::string& cell) {
  const std::string word = ascii_lower(cell);
  if (word == "positive" || word == "yes" || word == "true" || parse_decimal(word) == 1) return true;
  if (word == "negative" || word == "no" || word == "false" || parse_decimal(word) == 0) return false;
  return std::nullopt;
}

bool names_cases(const std::string& heading) {
  constexpr std::array headings{"", "case", "caseid", "slide", "slideid", "patient", "patientid", "id", "fold"};
  return std::ranges::count(headings, letters_and_digits(heading)) > 0;
}

/// A column in which most cells are no diagnoses gives nothing.
std::optional<std::vector<std::optional<bool>>> read_column(const CsvTable& table, size_t column, bool is_truth) {
  std::vector<std::optional<bool>> diagnoses;
  std::vector<size_t> unread;
  for (const auto& [row, line] : table.rows) {
    diagnoses.push_back(as_diagnosis(row[column]));
    if (!diagnoses.back() && (is_truth || !is_missing_cell(row[column]))) unread.push_back(diagnoses.size() - 1);
  }
  const auto read = std::ranges::count_if(diagnoses, &std::optional<bool>::has_value);
  if (!is_truth && std::ssize(unread) > read) return std::nullopt;
  if (!unread.empty())
    refuse("line {}: {} must be positive{}, not \"{:.60}\"", table.rows[unread[0]].line, table.header[column],
           is_truth ? " or negative" : ", negative or empty", table.rows[unread[0]].cells[column]);
  return diagnoses;
}

/// The share of hits with its Wilson interval, which unlike a bootstrap's stays honest at 41 of 41.
void add_share(Json& scores, const char* name, size_t hits, size_t misses) {
  constexpr double z = 1.959963984540054;
  const auto count = static_cast<double>(hits + misses);
  scores[name] = scores["intervals"][name] = nullptr;
  if (count == 0) return;
  const double share = static_cast<double>(hits) / count;
  const double centre = (share + z * z / (2 * count)) / (1 + z * z / count);
  const double margin = z * std::sqrt(share * (1 - share) / count + z * z / (4 * count * count)) / (1 + z * z / count);
  scores[name] = share;
  scores["intervals"][name] = {std::max(0.0, centre - margin), std::min(1.0, centre + margin)};
}

Json score_under(std::string_view policy, const std::vector<bool>& truth,
                 const std::vector<std::optional<bool>>& predicted) {
  std::array<std::array<size_t, 2>, 2> counts{};  // By the truth, and then by the prediction.
  for (size_t row = 0; row < truth.size(); ++row) {
    if (predicted[row] || policy != "dropped")
      ++counts[truth[row] ? 1 : 0][predicted[row].value_or(policy == "wrong" && !truth[row]) ? 1 : 0];
  }
  const auto [true_negatives, false_positives] = counts[0];
  const auto [false_negatives, true_positives] = counts[1];
  Json scores = {{"TP", true_positives}, {"FP", false_positives}, {"FN", false_negatives}, {"TN", true_negatives}};
  add_share(scores, "accuracy", true_positives + true_negatives, false_positives + false_negatives);
  add_share(scores, "precision", true_positives, false_positives);
  add_share(scores, "recall", true_positives, false_negatives);
  add_share(scores, "specificity", true_negatives, false_positives);
  return scores;
}

}  // namespace

DiagnosisTable DiagnosisTable::read(const fs::path& path, const std::string& truth_column) {
  const CsvTable table = CsvTable::read(path, has_column({letters_and_digits(truth_column)}));
  return within(path.string(), [&] {
    const auto truth = std::ranges::find(table.header, letters_and_digits(truth_column), letters_and_digits);
    if (truth == table.header.end())
      refuse("has no column {}; set --truth_column to one of {}", truth_column, fmt::join(table.header, ", "));
    if (table.rows.empty()) refuse("has no rows");
    DiagnosisTable result;
    for (size_t column = 0; column < table.header.size(); ++column) {
      const bool is_truth = std::cmp_equal(column, truth - table.header.begin());
      if (std::ranges::count(table.header, table.header[column]) > 1 && !table.header[column].empty())
        refuse("has two columns called {}", table.header[column]);
      if (!is_truth && names_cases(table.header[column])) continue;
      const auto diagnoses = read_column(table, column, is_truth);
      if (!diagnoses) {
        log_warning("the column \"{}\" is not scored, since most of its cells are neither positive nor negative",
                    table.header[column]);
      } else if (is_truth) {
        for (const std::optional<bool> diagnosis : *diagnoses) result.truth.push_back(diagnosis.value_or(false));
      } else {
        result.columns.emplace_back(storable_name(table.header[column]), *diagnoses);
      }
    }
    if (result.columns.empty()) refuse("has no column of predictions that say positive or negative");
    return result;
  });
}

Json score_diagnoses(const DiagnosisTable& table) {
  const auto count = static_cast<double>(table.truth.size());
  const auto positives = static_cast<double>(std::count(table.truth.begin(), table.truth.end(), true));
  Json json = {{"version", diagnoses_format_version},
               {"count", table.truth.size()},
               {"majority",
                {{"answer", 2 * positives > count ? "positive" : "negative"},
                 {"accuracy", std::max(positives, count - positives) / count}}}};
  for (const auto& [name, predicted] : table.columns) {
    Json scores = {
        {"coverage", static_cast<double>(std::ranges::count_if(predicted, &std::optional<bool>::has_value)) / count}};
    for (const char* policy : policies) scores[policy] = score_under(policy, table.truth, predicted);
    json["columns"][name] = scores;
  }
  return json;
}

std::string diagnoses_to_text(const Json& scores) {
  const auto percent = [](const Json& fraction) { return fmt::format("{:.2f}", 100 * fraction.get<double>()); };
  Cells cells{{"column", "coverage", "empty cells"}};
  cells[0].insert(cells[0].end(), diagnosis_figures.begin(), diagnosis_figures.end());
  for (const auto& [name, column] : scores["columns"].items()) {
    for (const char* policy : policies) {
      std::vector<std::string>& line =
          cells.emplace_back(std::vector<std::string>{name, percent(column["coverage"]), policy});
      for (const char* figure : diagnosis_figures) {
        const Json& ends = column[policy]["intervals"][figure];
        line.push_back(ends.is_null() ? ""
                                      : fmt::format("{} ({:.0f} to {:.0f})", percent(column[policy][figure]),
                                                    100 * ends[0].get<double>(), 100 * ends[1].get<double>()));
      }
    }
  }
  return fmt::format("{}Always answering {} has an accuracy of {} on these {} cases.\n", text_table(cells),
                     scores["majority"]["answer"].get<std::string>(), percent(scores["majority"]["accuracy"]),
                     scores["count"].dump());
}

}  // namespace pathvg::metrics
