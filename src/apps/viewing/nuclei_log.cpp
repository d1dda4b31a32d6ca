#include <chrono>
#include <optional>
#include <regex>

#include "apps/viewing/formats.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"

namespace pathvg::viewing {
namespace {

constexpr std::string_view opening_mark = "*** Open slide ***";
constexpr std::string_view showing_mark = "*** showImage ***";

/// The text after `label`, up to the first of the `ends`. It is empty if the line lacks the label.
std::string_view field_after(std::string_view line, std::string_view label, const char* ends) {
  const size_t start = line.find(label);
  if (start == std::string_view::npos) return {};
  const std::string_view rest = trim(line.substr(start + label.size()));
  return rest.substr(0, rest.find_first_of(ends));
}

/// The time of a line that starts with YYYY-MM-DD HH:MM:SS.mmm, in milliseconds; nothing for any other line.
std::optional<double> time_of_line(std::string_view line) {
  if (line.size() < 23 || line[4] != '-' || line[13] != ':') return std::nullopt;
  const auto whole = [&](size_t start, size_t digits) {
    return static_cast<int>(std::clamp(parse_number(line.substr(start, digits)).value_or(0), 0.0, 9999.0));
  };
  const std::chrono::year_month_day date = std::chrono::year(whole(0, 4)) / whole(5, 2) / whole(8, 2);
  const std::optional<double> seconds = parse_decimal(line.substr(17, line.find(' ', 17) - 17));
  if (!date.ok() || !seconds) return std::nullopt;
  const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  return 1000 * (((days * 24 + whole(11, 2)) * 60 + whole(14, 2)) * 60 + *seconds);
}

/// The size comes from the scanner's description, where it is that of the scan before its edges were trimmed.
SlideHint opened_slide(std::string_view line) {
  const std::string file(trim(field_after(line, "filename:", ",")));
  SlideHint slide{.key = file, .file = logged_path(file), .size_is_rough = true};
  static const std::regex size_pattern(R"((\d{1,7})x(\d{1,7}) \[)");
  const size_t after_file = file.empty() ? 0 : line.find(file) + file.size();
  for (const std::string_view part : {line.substr(after_file), line.substr(0, after_file - file.size())}) {
    if (std::match_results<std::string_view::const_iterator> size;
        slide.size == Size{} && std::regex_search(part.begin(), part.end(), size, size_pattern))
      slide.size = {std::stoi(size[1]), std::stoi(size[2])};
  }
  return slide;
}

class NucleiReader {
 public:
  explicit NucleiReader(fs::path path) : path_(std::move(path)) {}

  void take(std::string_view line) {
    const std::optional<double> time = time_of_line(line);
    if (time && line.find(opening_mark) != std::string_view::npos) {
      if (!recordings_.empty()) recordings_.back().leave_at(*time + clock_set_back_);
      recordings_.push_back({path_, opened_slide(line)});
    }
    if (time && line.find(showing_mark) != std::string_view::npos) add_view(*time, line);
  }

  std::vector<Recording> finish() {
    if (cut_lines_ > 0) log_warning("{}: left out {} views whose lines are cut short", path_.string(), cut_lines_);
    std::erase_if(recordings_, [](const Recording& recording) { return recording.views.empty(); });
    if (recordings_.empty()) refuse("{}: has no view", path_.string());
    return std::move(recordings_);
  }

 private:
  void add_view(double time, std::string_view line) {
    if (recordings_.empty()) recordings_.push_back({path_});
    Recording& recording = recordings_.back();
    // The log is in local time, so its clock can be set back. No time is taken to pass when that happens.
    if (!recording.views.empty())
      clock_set_back_ = std::max(clock_set_back_, static_cast<double>(recording.views.back().time) - time);
    const auto corner = [&](std::string_view label) { return parse_number(field_after(line, label, ",]")); };
    const auto x1 = corner("x1:");
    const auto y1 = corner("y1:");
    const auto x2 = corner("x2:");
    const auto y2 = corner("y2:");
    std::string_view zoom_text = field_after(line, "currentZoom:", " \t;])");
    zoom_text = zoom_text.substr(0, zoom_text.find_last_of("0123456789") + 1);
    // Despite its name, currentZoom is a downsample, and not a power.
    if (const auto zoom = parse_decimal(zoom_text); x1 && y1 && x2 && y2 && zoom && *zoom != 0) {
      recording.add(time + clock_set_back_, {*x1, *y1, *x2, *y2}, *zoom);
    } else {
      // A crash cuts a line, and the next run appends to the same log. The line still ends the view before it.
      recording.add(time + clock_set_back_, {}, 1);
      ++cut_lines_;
    }
  }

  fs::path path_;
  std::vector<Recording> recordings_;
  double clock_set_back_ = 0;  // In milliseconds.
  size_t cut_lines_ = 0;
};

}  // namespace

bool is_nuclei_log(std::string_view start) {
  return start.find(opening_mark) != std::string_view::npos || start.find(showing_mark) != std::string_view::npos;
}

std::vector<Recording> read_nuclei_log(const fs::path& path) {
  std::string bytes = read_file(path);
  if (bytes.find('\n') == std::string::npos) std::ranges::replace(bytes, '\r', '\n');
  NucleiReader reader(path);
  std::string_view text = strip_bom(bytes);
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    try {
      reader.take(trim(text.substr(0, end)));
    } catch (const InputError& error) {
      refuse("{}: line {}: {}", path.string(), number, error.what());
    }
    text.remove_prefix(end);
  }
  return reader.finish();
}

}  // namespace pathvg::viewing
