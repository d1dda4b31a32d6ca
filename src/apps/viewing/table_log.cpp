#include <algorithm>
#include <cmath>
#include <optional>

#include "apps/viewing/clock_times.h"
#include "apps/viewing/formats.h"
#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/log.h"
#include "base/core/strings.h"

namespace pathvg::viewing {
namespace {

using Column = std::optional<size_t>;

std::string_view first_line_of(std::string_view text) { return trim(text).substr(0, trim(text).find_first_of("\r\n")); }

/// QuPath lets its users choose a colon, and a spreadsheet may have chosen a semicolon.
constexpr std::string_view log_separators = "\t;,:";

bool names_views(const CsvRecord& cells) {
  const auto is_time = [](const std::string& cell) {
    const std::string name = letters_and_digits(cell);
    return name == "t" || name.starts_with("time") || name.ends_with("seconds") || name == "datetime";
  };
  return has_column({"x", "x1"})(cells) && has_column({"y", "y1"})(cells) && std::ranges::any_of(cells, is_time);
}

/// The Export button of QuPath 0.4 to 0.7 writes no line breaks, so each row's last field runs into the next timestamp.
/// They can be told apart only if that field is a tool's name.
std::string with_line_breaks(std::string_view text, char separator) {
  std::vector<std::string> fields = split(trim(text), separator);
  const auto last_column = std::ranges::find_if(
      fields, [](const std::string& field) { return field.find_first_of("0123456789") != std::string::npos; });
  if (last_column == fields.end()) return std::string(text);
  if (last_column == fields.begin() || !ascii_lower(*last_column).starts_with("active tool"))
    refuse(
        "was saved by QuPath's Export button, which runs the rows together; give the recording that QuPath keeps in "
        "PROJECT/data/ENTRY/recordings/, or the project itself");
  const auto step = static_cast<size_t>(last_column - fields.begin());
  for (size_t index = step; index < fields.size(); index += step)
    fields[index].insert(fields[index].find_last_not_of("0123456789") + 1, "\n");
  return fmt::format("{}", fmt::join(fields, std::string(1, separator)));
}

Box around_rotated(const Box& upright, double radians) {
  const double cosine = std::abs(std::cos(radians));
  const double sine = std::abs(std::sin(radians));
  const double wider = (upright.width() * (cosine - 1) + upright.height() * sine) / 2;
  const double higher = (upright.width() * sine + upright.height() * (cosine - 1)) / 2;
  return {upright.x1 - wider, upright.y1 - higher, upright.x2 + wider, upright.y2 + higher};
}

/// QuPath before 0.4 logs only the box around a rotated view, which is too wide to give the downsample d. But for an
/// angle with cosine c and sine s, the sum of the box's sides is d(c + s) times the canvas's, and their difference is
/// d(c - s) times the canvas's. The squares of those two factors add up to 2d².
double downsample_on_canvas(const Box& box, double width, double height) {
  const double upright = box.width() / width;
  if (width == height || std::abs(box.height() / height / upright - 1) < 0.02) return upright;
  const double of_sum = (box.width() + box.height()) / (width + height);
  const double of_difference = (box.width() - box.height()) / (width - height);
  return std::abs(of_difference) < 1.02 * of_sum ? std::hypot(of_sum, of_difference) / std::sqrt(2.0) : upright;
}

/// No viewer shows so few pixels. Such a width tells "9,600" from 9.6, which nothing else in a table does.
constexpr double narrowest_screen = 100;

void refuse_thousands(std::string_view cell) {
  const size_t mark = cell.find_first_of(".,");
  if (mark <= 3 && mark + 4 == cell.size())
    refuse("its {} is read as a decimal, which gives too narrow a view; write numbers without thousands separators",
           cell);
}

/// Where a table keeps each part of a view.
class ViewColumns {
 public:
  explicit ViewColumns(CsvRecord header) : header_(std::move(header)) {
    if (!has_box()) refuse("its header must name the columns x, y, width and height, or x1, y1, x2 and y2");
    if (!seconds_ && !milliseconds_ && !timestamp_)
      refuse("its header must name a column time, in seconds, or time_ms, in milliseconds");
  }

  [[nodiscard]] bool is_qupath() const { return canvas_width_ && canvas_height_ && find({"timestamp"}); }

  [[nodiscard]] ZoomUnit zoom_unit() const {
    if (downsample_ || canvas_width_) return ZoomUnit::downsample;
    return magnification_ ? ZoomUnit::magnification : ZoomUnit::unknown;
  }

  [[nodiscard]] std::string slide(const CsvRecord& row) const { return slide_ ? cell(row, slide_) : ""; }

  /// Tells apart the people, and their sittings, whose rows share a table.
  [[nodiscard]] std::string viewer(const CsvRecord& row) const {
    std::string key;
    for (const Column column : viewer_) key += column ? ascii_lower(cell(row, column)) + '\n' : "";
    return key;
  }

  [[nodiscard]] double milliseconds(const CsvRecord& row) const {
    if (milliseconds_) return number(row, milliseconds_);
    const Column column = seconds_ ? seconds_ : timestamp_;
    if (const std::optional<double> seconds = seconds_on_clock(cell(row, column))) return 1000 * *seconds;
    if (!seconds_)
      refuse("its {} is a number of no known unit; call the column time for seconds, or time_ms",
             header_[column.value_or(0)]);
    return 1000 * number(row, seconds_);
  }

  /// Whether a row that was cut short still has all of its time.
  [[nodiscard]] bool has_time(const CsvRecord& row) const {
    const size_t column = milliseconds_.value_or(seconds_.value_or(0));
    return (milliseconds_ || seconds_) && column + 1 < row.size() && parse_decimal(row[column]);
  }

  void add_view(const CsvRecord& row, Recording& recording) const {
    // QuPath's surplus cells come from its cursor and eye columns, which follow all those that are read here.
    if (!recording.starts_at_bounds && row.size() > header_.size() && !row[header_.size()].empty())
      refuse("has more cells than the header; with decimal commas, separate the cells by semicolons or tabs");
    Box box{number(row, left_), number(row, top_)};
    box.x2 = width_ ? box.x1 + number(row, width_) : number(row, right_);
    box.y2 = height_ ? box.y1 + number(row, height_) : number(row, bottom_);
    if (box.width() < narrowest_screen) refuse_thousands(cell(row, width_ ? width_ : right_));
    recording.add(milliseconds(row), rotation_ ? around_rotated(box, number(row, rotation_)) : box, zoom(row, box));
  }

 private:
  [[nodiscard]] bool has_box() const { return left_ && top_ && (width_ || right_) && (height_ || bottom_); }

  [[nodiscard]] Column find(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      if (const auto found = std::ranges::find(header_, name, letters_and_digits); found != header_.end())
        return found - header_.begin();
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::string& cell(const CsvRecord& row, Column column) const {
    const size_t index = column.value_or(0);
    if (index >= row.size()) refuse("ends before its {}", header_[index]);
    return row[index];
  }

  [[nodiscard]] double number(const CsvRecord& row, Column column) const {
    std::string_view text = cell(row, column);
    if (column == magnification_ && (text.ends_with('x') || text.ends_with('X'))) text.remove_suffix(1);
    const std::optional<double> value = parse_decimal(text);
    if (!value) refuse("its {} must be a number, not \"{:.40}\"", header_[column.value_or(0)], text);
    return *value;
  }

  [[nodiscard]] double zoom(const CsvRecord& row, const Box& box) const {
    if (downsample_) return number(row, downsample_);
    if (!canvas_width_) return magnification_ ? number(row, magnification_) : 1;
    if (rotation_ || !canvas_height_) return box.width() / number(row, canvas_width_);
    return downsample_on_canvas(box, number(row, canvas_width_), number(row, canvas_height_));
  }

  CsvRecord header_;
  Column left_ = find({"x", "x1"});
  Column top_ = find({"y", "y1"});
  Column width_ = find({"width", "w"});
  Column height_ = find({"height", "h"});
  Column right_ = find({"x2"});
  Column bottom_ = find({"y2"});
  Column downsample_ = find({"downsample", "downsamplefactor"});
  Column magnification_ = find({"magnification"});
  Column canvas_width_ = find({"canvaswidth"});
  Column canvas_height_ = find({"canvasheight"});
  Column rotation_ = find({"rotation"});
  Column slide_ = find({"slide", "slideid", "slidename", "wsi"});
  Column timestamp_ = find({"timestamp", "datetime"});
  std::array<Column, 2> viewer_{find({"user", "userid", "username", "reader", "readerid", "pathologist", "observer",
                                      "rater", "participant", "annotator"}),
                                find({"session", "sessionid", "viewing"})};
  Column seconds_ = find({"time", "times", "timeseconds", "seconds", "t"});
  // Only QuPath's Timestamp has a known unit.
  Column milliseconds_ = is_qupath() ? find({"timestamp"}) : find({"timems", "timestampms", "milliseconds"});
};

class TableReader {
 public:
  explicit TableReader(fs::path path) : path_(std::move(path)) {}

  /// A bad row is refused only when another follows it, since a crash can leave the last one cut short.
  void take(const CsvRecord& row, size_t line) {
    if (!bad_row_.empty()) refuse("{}", bad_row_);
    if (!columns_) {
      columns_.emplace(row);
      return;
    }
    try {
      columns_->add_view(row, recording_of(row, *columns_));
    } catch (const InputError& error) {
      bad_row_ = fmt::format("line {}: {}", line, error.what());
      if (columns_->has_time(row)) end_time_ = columns_->milliseconds(row);
    }
  }

  std::vector<Recording> finish() {
    if (!recordings_.empty() && recordings_.back().views.empty()) recordings_.pop_back();
    if (recordings_.empty()) refuse("{}", bad_row_.empty() ? "has no view" : bad_row_);
    if (!bad_row_.empty())
      log_warning("{}: its last line is taken as cut short, and left out: {}", path_.string(), bad_row_);
    // The cut line still tells when the view before it ended.
    Recording& latest = recordings_[std::min(latest_, recordings_.size() - 1)];
    if (const LoggedView last = latest.views.back(); end_time_ > static_cast<double>(last.time))
      latest.add(end_time_, last.box, last.zoom);
    // A last row alone shows nothing for any time, and its slide's name may be one that was cut short.
    if (recordings_.size() > 1 && recordings_.back().views.size() == 1) recordings_.pop_back();
    return std::move(recordings_);
  }

 private:
  Recording& recording_of(const CsvRecord& row, const ViewColumns& columns) {
    const std::string slide = columns.slide(row);
    // A server's log may have several people's rows in turn.
    const auto [open, is_new] = open_recording_.try_emplace(columns.viewer(row), recordings_.size());
    if (!is_new) {
      if (recordings_[open->second].slide.key == slide) return recordings_[latest_ = open->second];
      recordings_[open->second].leave_at(columns.milliseconds(row));
    }
    latest_ = open->second = recordings_.size();
    return recordings_.emplace_back(
        Recording{.log = path_,
                  .slide = {slide, slide.empty() ? fs::path() : path_.parent_path() / logged_path(slide)},
                  .zoom_unit = columns.zoom_unit(),
                  .starts_at_bounds = columns.is_qupath()});
  }

  fs::path path_;
  std::optional<ViewColumns> columns_;
  std::vector<Recording> recordings_;
  std::map<std::string, size_t> open_recording_;  // For each viewer, that of the slide that they are on.
  size_t latest_ = 0;                             // The recording of the latest row.
  std::string bad_row_;
  double end_time_ = -HUGE_VAL;
};

}  // namespace

bool is_table_log(std::string_view start) { return find_header(start, names_views, log_separators).has_value(); }

std::vector<Recording> read_table_log(const fs::path& path) {
  std::string bytes = read_file(path);
  return within(path.string(), [&] {
    TableText table = find_header(bytes, names_views, log_separators).value_or(TableText());
    if (first_line_of(table.text) == trim(table.text))
      table.text = bytes = with_line_breaks(table.text, table.separator);
    TableReader reader(path);
    table.read([&](const CsvRecord& row, size_t line) { reader.take(row, line); });
    return reader.finish();
  });
}

}  // namespace pathvg::viewing
