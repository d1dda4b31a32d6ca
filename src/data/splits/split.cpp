#include "data/splits/split.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"

namespace pathvg::datasets {

std::vector<Annotation> read_jsonl_rows(const fs::path& path, std::vector<std::string>& problems) {
  std::vector<Annotation> rows;
  problems =
      read_jsonl(path, [&](const Json& row, size_t line) { rows.emplace_back(parse_annotation(row)).line = line; });
  return rows;
}

std::string Split::place(const Annotation& row) const { return fmt::format("{}:{}", source, row.line); }

size_t Split::rows_with_knowledge() const {
  return static_cast<size_t>(std::ranges::count_if(rows, &Annotation::has_knowledge));
}

size_t Split::rows_with_boxes() const { return static_cast<size_t>(std::ranges::count_if(rows, &Annotation::has_box)); }

bool Split::knows_sizes() const { return std::ranges::count(rows, Size{}, &Annotation::size) == 0; }

Split read_split(const fs::path& path, RowReader read_rows, BadRows bad_rows) {
  Split split{path.stem().string(), path.string(), {}};
  split.rows = read_rows(path, split.bad_rows);
  if (bad_rows == BadRows::refuse || split.rows.empty()) refuse_bad_rows(split.bad_rows);
  if (split.rows.empty()) refuse("{}: has no rows", path.string());
  // A row that says where its labels end takes nothing away from the others.
  split.exhaustive =
      std::ranges::any_of(split.rows, &Annotation::exhaustive) &&
      std::ranges::all_of(split.rows, [](const Annotation& row) { return row.exhaustive || !row.unknown.empty(); });
  return split;
}

Split with_boxes_only(Split split) {
  std::erase_if(split.rows, [](const Annotation& row) { return !row.has_box(); });
  return split;
}

Split without_points(Split split) {
  const size_t points = std::erase_if(split.rows, [](const Annotation& row) { return row.kind == Kind::point; });
  if (points == 0) return split;
  const char* remedy = "train with --config objects.json, or import them with --box_size";
  if (split.rows_with_boxes() == 0) refuse("{}: has only points, and this model needs boxes; {}", split.source, remedy);
  log_warning("{}: left out {} points, since this model needs boxes; {}", split.source, points, remedy);
  return split;
}

std::vector<std::string> all_texts(const Split& split, bool with_knowledge) {
  std::vector<std::string> texts;
  for (const Annotation& row : split.rows) {
    texts.insert(texts.end(), row.expressions.begin(), row.expressions.end());
    if (with_knowledge) texts.insert(texts.end(), row.knowledge.begin(), row.knowledge.end());
  }
  return texts;
}

std::vector<double> fields_of_view(const Split& split) {
  // Widths within this factor of the narrowest in a cluster count as one field, and their median stands for them.
  constexpr double same_field = 1.4;
  std::vector<double> widths;
  for (const Annotation& row : split.rows) {
    if (const double width = row.mpp * std::max(row.size.width, row.size.height); width > 0) widths.push_back(width);
  }
  std::ranges::sort(widths);
  std::vector<double> fields;
  for (auto first = widths.begin(); first != widths.end();) {
    const auto end = std::upper_bound(first, widths.end(), *first * same_field);
    if (10 * (end - first) >= std::ssize(widths)) fields.push_back(first[(end - first) / 2]);
    first = end;
  }
  return fields;
}

void refuse_bad_rows(const std::vector<std::string>& problems) {
  if (problems.size() == 1) refuse("{}", problems[0]);
  if (!problems.empty()) refuse("{} bad rows:{}", problems.size(), list_some(problems));
}

std::string fingerprint(const Split& split) {
  std::string digest;
  for (const Annotation& row : split.rows) {
    const Box& box = row.box;
    digest = sha1(fmt::format("{}\n{}\n{} {} {} {}\n{}\n\n{}", digest, base_name(row.image), box.x1, box.y1, box.x2,
                              box.y2, fmt::join(row.expressions, "\n"), fmt::join(row.knowledge, "\n")));
  }
  return digest;
}

}  // namespace pathvg::datasets
