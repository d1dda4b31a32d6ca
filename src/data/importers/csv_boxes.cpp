#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <span>

#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/text/unicode.h"
#include "data/importers/foreign_boxes.h"

namespace pathvg::datasets {
namespace {

using Column = std::optional<size_t>;

struct BoxColumns {
  std::array<const char*, 4> names;
  bool has_sides;  // Whether the last two columns are the width and height rather than the second corner.
};

/// Layouts with two corners come first, since in a table that has both, width and height are the image's.
constexpr std::array<BoxColumns, 7> box_layouts{{{{"x1", "y1", "x2", "y2"}, false},
                                                 {{"xmin", "ymin", "xmax", "ymax"}, false},
                                                 {{"left", "top", "right", "bottom"}, false},
                                                 {{"x", "y", "w", "h"}, true},
                                                 {{"x", "y", "width", "height"}, true},
                                                 {{"left", "top", "width", "height"}, true},
                                                 {{"bboxx", "bboxy", "bboxwidth", "bboxheight"}, true}}};

/// A point is a box whose two corners are the same.
constexpr std::array<BoxColumns, 3> point_layouts{
    {{{"x", "y", "x", "y"}, false},
     {{"cx", "cy", "cx", "cy"}, false},
     {{"centroidxpx", "centroidypx", "centroidxpx", "centroidypx"}, false}}};

/// Without a box size, columns that could be either are a box's.
const BoxColumns* layout_of(const CsvRecord& header, bool wants_points) {
  const std::span<const BoxColumns> layouts = wants_points ? std::span<const BoxColumns>(point_layouts) : box_layouts;
  const auto found = std::ranges::find_if(layouts, [&](const BoxColumns& layout) {
    return std::ranges::all_of(layout.names, [&](const char* name) { return find_column(header, {name}).has_value(); });
  });
  if (found != layouts.end()) return &*found;
  return wants_points ? nullptr : layout_of(header, true);
}

/// Turns a table's records into rows, using the columns that its header names.
class BoxTable {
 public:
  BoxTable(CsvRecord header, char separator, const ForeignKeys& keys)
      : header_(std::move(header)),
        separator_(separator),
        layout_(*layout_of(header_, keys.box_size > 0)),
        reach_(keys.box_size / 2),
        image_(required({"image", "imagepath", "imagename", "filename", "file", "path", "slide"})),
        text_(keys.only_text.empty() ? required(keys.text_names()) : find_column(header_, keys.text_names())),
        only_text_(keys.only_text),
        group_(keys.group.empty() ? find_column(header_, keys.group_names()) : required(keys.group_names())),
        mpp_(find_column(header_, {"mpp"})),
        split_(find_column(header_, split_columns)) {
    if (keys.box_size > 0 && layout_of(header_, false) != layout_of(header_, true))
      log_warning("--box_size takes {} and {} for centres, although the table's columns could also be boxes",
                  layout_.names[0], layout_.names[1]);
    for (size_t side = 0; side < 4; ++side) box_[side] = required({layout_.names[side]});
  }

  [[nodiscard]] Annotation row(CsvRecord record) const {
    while (record.size() > header_.size() && record.back().empty()) record.pop_back();
    if (record.size() > header_.size())
      refuse("{} fields stand under {} headings; put quotes around a text that holds '{}'", record.size(),
             header_.size(), separator_);
    record.resize(header_.size());
    if (!std::ranges::all_of(record, text::is_utf8)) refuse("the text is not UTF-8; save the table as \"CSV UTF-8\"");
    std::array<double, 4> box{};
    for (size_t side = 0; side < 4; ++side) box[side] = number(record, box_[side]);
    if (layout_.has_sides) box = {box[0], box[1], box[0] + box[2], box[1] + box[3]};
    box = {box[0] - reach_, box[1] - reach_, box[2] + reach_, box[3] + reach_};
    const std::string& text = text_ && !record[*text_].empty() ? record[*text_] : only_text_;
    if (text_ && (text == "NA" || text == "#N/A" || ascii_lower(text) == "nan"))
      refuse("its {} is missing", header_[*text_]);
    Json json = {{"image", record[image_]}, {"expression", without_zero_fraction(text)}};
    if (reach_ == 0 && box_[0] == box_[2]) {
      json["point"] = {box[0], box[1]};
    } else {
      json["bbox"] = box;
    }
    if (group_ && is_missing_cell(record[*group_])) refuse("its {} is empty", header_[*group_]);
    if (group_) json["group"] = without_zero_fraction(record[*group_]);
    if (mpp_ && !is_missing_cell(record[*mpp_])) json["mpp"] = number(record, *mpp_);
    Annotation parsed = parse_annotation(json);
    if (split_) parsed.split = record[*split_];
    return parsed;
  }

 private:
  [[nodiscard]] size_t required(const std::vector<std::string>& names) const {
    if (const Column column = find_column(header_, names)) return *column;
    refuse("no column is called {}", fmt::join(names, " or "));
  }

  [[nodiscard]] double number(const CsvRecord& record, size_t column) const {
    const std::string& text = record[column];
    const size_t comma = text.find(',');
    // A comma is read as a decimal mark, but with exactly three digits after it, as in 1,024, it is ambiguous.
    if (comma != std::string::npos && comma + 4 == text.size() && !text.starts_with("0,"))
      refuse("{} is {}, whose comma may mark thousands or decimals; use a decimal point and no other mark",
             header_[column], text);
    if (const std::optional<double> value = parse_decimal(text)) return *value;
    refuse("{} must be a number, not {}", header_[column], excerpt(record[column]));
  }

  CsvRecord header_;
  char separator_;
  BoxColumns layout_;
  double reach_;  // How far a point's box reaches to each side; 0 for boxes.
  size_t image_;
  Column text_;
  std::string only_text_;
  Column group_;
  Column mpp_;
  Column split_;
  std::array<size_t, 4> box_{};
};

TableText find_box_table(std::string_view bytes, bool wants_points) {
  refuse_unless_text(bytes);
  const auto names_boxes = [&](const CsvRecord& cells) { return layout_of(cells, wants_points) != nullptr; };
  if (const std::optional<TableText> table = find_header(bytes, names_boxes)) return *table;
  if (wants_points) refuse("--box_size is for points, and no header names the columns x and y");
  refuse(
      "no header names a box's columns: x1, y1, x2, y2, or xmin, ymin, xmax, ymax, or x, y, w, h; nor a point's: x, y");
}

}  // namespace

Split read_csv_boxes(const fs::path& path, const ForeignKeys& keys) {
  const std::string bytes = read_file(path);
  Split split{path.stem(), path, {}};
  within(path.string(), [&] {
    if (std::cmp_greater(std::ranges::count(bytes, '\n'), max_rows + 1)) refuse("past the limit of 10 million rows");
    const TableText text = find_box_table(bytes, keys.box_size > 0);
    std::optional<BoxTable> table;
    text.read([&](const CsvRecord& record, size_t line) {
      if (!table) {
        if (layout_of(record, keys.box_size > 0) != nullptr) table.emplace(record, text.separator, keys);
        return;
      }
      try {
        split.rows.emplace_back(table->row(record)).line = line;
      } catch (const InputError& error) {
        split.bad_rows.push_back(fmt::format("{}:{}: {}", path.string(), line, error.what()));
      }
    });
  });
  return split;
}

}  // namespace pathvg::datasets
