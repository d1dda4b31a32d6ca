#include "apps/experiments/tables.h"

#include <fmt/ranges.h>

#include <map>

#include "base/output/table.h"

namespace pathvg::experiments {
namespace {

/// How a format writes the user's text, and the two signs that numbers need.
struct Notation {
  std::string (*escape)(std::string_view text);
  std::string_view plus_minus;
  std::string_view minus;
};

std::string on_one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char character) { return character < ' '; }, ' ');
  return line;
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char character : on_one_line(text)) {
    if (std::string_view(R"(\`*_[]<>|&~$)").find(character) != std::string_view::npos) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string latex_text(std::string_view text) {
  // A row that began with [ or * would be read as an argument of the \\ before it.
  static const std::map<char, std::string> spelt_out{{'\\', R"(\textbackslash{})"},
                                                     {'~', R"(\textasciitilde{})"},
                                                     {'^', R"(\textasciicircum{})"},
                                                     {'<', R"(\textless{})"},
                                                     {'>', R"(\textgreater{})"},
                                                     {'|', R"(\textbar{})"},
                                                     {'[', "{[}"},
                                                     {'*', "{*}"}};
  std::string escaped;
  for (const char character : on_one_line(text)) {
    if (std::string_view("#$%&_{}").find(character) != std::string_view::npos) escaped += '\\';
    escaped += spelt_out.contains(character) ? spelt_out.at(character) : std::string(1, character);
  }
  return escaped;
}

class WideTable {
 public:
  WideTable(const Comparison& comparison, Notation notation) : comparison_(&comparison), notation_(notation) {
    for (const Figure& figure : comparison.figures) {
      if (const Score column{figure.split, figure.metric}; std::ranges::count(columns_, column) == 0)
        columns_.push_back(column);
    }
  }

  [[nodiscard]] Cells cells() const {
    Cells cells{{"Recipe", "Runs"}};
    for (const auto& [split, metric] : columns_)
      cells[0].push_back(notation_.escape(split + " " + (metric == "Mean_iou" ? "mean IoU" : metric)));
    for (const Recipe& recipe : comparison_->recipes) {
      cells.push_back(row(recipe, recipe.name, [&](const Figure& figure) { return spread(figure.scores, ""); }));
      cells.back()[1] = std::to_string(recipe.runs.size());
    }
    for (const Recipe& recipe : comparison_->recipes) add_differences(recipe, cells);
    return cells;
  }

 private:
  using Score = std::pair<std::string, std::string>;

  [[nodiscard]] std::string percent(double fraction, std::string_view plus) const {
    const std::string digits = fmt::format("{:.2f}", 100 * std::abs(fraction));
    return digits == "0.00" ? digits : fmt::format("{}{}", fraction < 0 ? notation_.minus : plus, digits);
  }

  [[nodiscard]] std::string spread(const metrics::Spread& values, std::string_view plus) const {
    if (!values.deviation) return percent(values.mean, plus);
    return fmt::format("{} {} {}", percent(values.mean, plus), notation_.plus_minus, percent(*values.deviation, ""));
  }

  [[nodiscard]] std::vector<std::string> row(const Recipe& recipe, const std::string& label,
                                             const std::function<std::string(const Figure&)>& cell) const {
    std::vector<std::string> line(2 + columns_.size());
    line[0] = notation_.escape(label);
    for (const Figure& figure : comparison_->figures) {
      if (figure.recipe == recipe.name)
        line[2 + (std::ranges::find(columns_, Score{figure.split, figure.metric}) - columns_.begin())] = cell(figure);
    }
    return line;
  }

  void add_differences(const Recipe& recipe, Cells& cells) const {
    size_t pairs = 0;
    auto means = row(recipe, recipe.name + " minus " + comparison_->recipes[0].name, [&](const Figure& figure) {
      if (!figure.difference) return std::string();
      pairs = std::max(pairs, figure.difference->count);
      return spread(*figure.difference, "+");
    });
    means[1] = std::to_string(pairs);
    if (pairs > 0) cells.push_back(means);
    if (pairs < 2) return;
    cells.push_back(row(recipe, "its 95% interval", [&](const Figure& figure) {
      if (!figure.difference || !figure.difference->margin) return std::string();
      return fmt::format("{} to {}", percent(figure.difference->mean - *figure.difference->margin, "+"),
                         percent(figure.difference->mean + *figure.difference->margin, "+"));
    }));
  }

  const Comparison* comparison_;
  Notation notation_;
  std::vector<Score> columns_;
};

std::string as_text(const Comparison& comparison) {
  std::string text = text_table(WideTable(comparison, {on_one_line, "±", "-"}).cells());
  const Recipe& baseline = comparison.recipes[0];
  if (comparison.recipes.size() > 1) text += '\n';
  for (const Recipe& recipe : std::span(comparison.recipes).subspan(1)) {
    std::vector<std::string> changes;
    const Json different = settings_that_differ(recipe, baseline);
    for (const auto& [key, value] : different.items())
      changes.push_back(fmt::format("{} {} instead of {}", key, value.dump(), baseline.runs[0].settings[key].dump()));
    text += fmt::format("{} has {}\n", on_one_line(recipe.name), fmt::join(changes, ", "));
  }
  return text;
}

std::string as_csv(const Comparison& comparison) {
  std::vector<Column> columns;
  for (const Json first = comparison.figures.at(0).to_json(); const auto& cell : first.items())
    columns.push_back({cell.key()});
  Table table(columns);
  for (const Figure& figure : comparison.figures) table.add(figure.to_json());
  return table.to_csv();
}

std::string as_markdown(const Comparison& comparison) {
  Cells cells = WideTable(comparison, {markdown_text, "±", "-"}).cells();
  std::vector<std::string> alignments(cells[0].size(), "---:");
  alignments[0] = "---";
  cells.insert(cells.begin() + 1, alignments);
  std::string text;
  for (const std::vector<std::string>& row : cells) text += fmt::format("| {} |\n", fmt::join(row, " | "));
  return text;
}

/// The table needs no package, so that it can go into any journal's template.
std::string as_latex(const Comparison& comparison) {
  const Cells cells = WideTable(comparison, {latex_text, R"($\pm$)", "$-$"}).cells();
  std::string text = fmt::format("\\begin{{tabular}}{{l{}}}\n", std::string(cells[0].size() - 1, 'r'));
  for (size_t row = 0; row < cells.size(); ++row) {
    if (row <= 1 || row == 1 + comparison.recipes.size()) text += "\\hline\n";
    text += fmt::format("{} \\\\\n", fmt::join(cells[row], " & "));
  }
  return text + "\\hline\n\\end{tabular}\n";
}

}  // namespace

std::string format_comparison(const Comparison& comparison, TableFormat format) {
  if (format == TableFormat::csv) return as_csv(comparison);
  if (format == TableFormat::markdown) return as_markdown(comparison);
  return format == TableFormat::latex ? as_latex(comparison) : as_text(comparison);
}

}  // namespace pathvg::experiments
