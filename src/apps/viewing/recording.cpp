#include "apps/viewing/recording.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "apps/viewing/formats.h"
#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"
#include "base/net/archive.h"
#include "base/net/url.h"

namespace pathvg::viewing {
namespace {

constexpr uintmax_t largest_log = 1'000'000'000;
constexpr double latest_milliseconds = 1e15;
/// After a longer silence, the viewer may have been closed in between.
constexpr double longest_change_of_slide = 60'000;

bool has_extension(const fs::path& path, const char* extension) {
  return ascii_lower(path.extension().string()) == extension;
}

/// A checkpoint of a recording, and a copy of it in an archive, are the start of the recording or all of it.
void drop_repeats(std::vector<Recording>& recordings) {
  std::map<std::pair<std::string, std::string>, std::vector<size_t>> of_session;
  for (size_t index = 0; index < recordings.size(); ++index) {
    if (!recordings[index].session.empty())
      of_session[{recordings[index].session, recordings[index].slide.key}].push_back(index);
  }
  for (auto& [session, indices] : of_session) {
    std::ranges::stable_sort(indices, std::greater(), [&](size_t index) { return recordings[index].views.size(); });
    std::vector<size_t> kept;
    for (const size_t index : indices) {
      std::vector<LoggedView>& views = recordings[index].views;
      const auto is_start_of = [&](size_t longer) {
        return std::equal(views.begin(), views.end(), recordings[longer].views.begin());
      };
      std::ranges::any_of(kept, is_start_of) ? views.clear() : kept.push_back(index);
    }
  }
  std::erase_if(recordings, [](const Recording& recording) { return recording.views.empty(); });
}

class LogReader {
 public:
  void read_source(const fs::path& source) {
    const bool is_project = has_extension(source, ".qpproj");
    if (!fs::is_directory(source)) open_input(source);
    if (!is_project && !fs::is_directory(source)) return read_alone(source, /*must_be_log=*/true);
    const fs::path folder = is_project ? fs::absolute(source).parent_path() : source;
    for (const fs::path& file : files_under(folder, {".tsv", ".csv", ".txt", ".log", ".json", ".zip"})) {
      if (!has_extension(file, ".zip") || file.filename().string().starts_with("atlas-focus"))
        read_alone(file, /*must_be_log=*/false);
    }
  }

  Logs finish() {
    drop_repeats(logs_.recordings);
    if (!passed_over_.empty())
      log_warning("passed over {} files that are no known logs; give one as --log to see why:{}", passed_over_.size(),
                  list_some(passed_over_));
    return std::move(logs_);
  }

 private:
  /// Reads a file so that its failure stops no other.
  void read_alone(const fs::path& file, bool must_be_log) {
    stop_if_asked();
    if (!seen_.insert(fs::absolute(file).lexically_normal()).second) return;
    const std::string why = failure_of_item(file, [&] {
      for (Recording& recording : has_extension(file, ".zip") ? read_archive(file) : read_log(file, must_be_log)) {
        projects_.identify_slide(recording, file);
        logs_.recordings.push_back(std::move(recording));
      }
    });
    if (!why.empty()) logs_.failures.push_back(why);
  }

  std::vector<Recording> read_log(const fs::path& file, bool must_be_log) {
    const std::string bytes = read_start(file, 1 << 20);
    const std::string_view start = strip_bom(bytes);
    const auto read_with = [&](std::vector<Recording> (*read)(const fs::path&)) {
      if (fs::file_size(file) > largest_log) refuse("{}: is past the limit of 1 GB for a log", file.string());
      return read(file);
    };
    if (is_atlas_file(start)) return read_with(read_atlas_file);
    if (is_nuclei_log(start)) return read_with(read_nuclei_log);
    if (is_table_log(start)) return read_with(read_table_log);
    if (!must_be_log) {
      // A QuPath project is full of JSON files of its own.
      if (!has_extension(file, ".json")) passed_over_.push_back(file);
      return {};
    }
    within(file.string(), [&] { refuse_unless_text(bytes); });
    refuse(
        "{}: is not a recording of QuPath, its Patoloji Atlası extension or nuclei.io, nor a table whose header "
        "names the columns time, x, y, width, height and downsample",
        file.string());
  }

  std::vector<Recording> read_archive(const fs::path& archive) {
    const AtomicFile guard(fs::temp_directory_path() / "pathvg-logs");
    net::unpack_flat(archive, guard.temporary_folder(), largest_log);
    std::vector<Recording> recordings;
    for (const fs::path& file : files_under(guard.temporary_folder(), {".tsv", ".csv", ".txt", ".log", ".json"})) {
      for (Recording& recording : within(archive.string(), [&] { return read_log(file, /*must_be_log=*/false); })) {
        recording.log = archive / file.filename();
        recordings.push_back(std::move(recording));
      }
    }
    return recordings;
  }

  Logs logs_;
  QuPathProjects projects_;
  std::set<fs::path> seen_;
  std::vector<std::string> passed_over_;
};

}  // namespace

void Recording::add(double milliseconds, const Box& box, double zoom) {
  const auto is_coordinate = [](double value) { return std::abs(value) <= max_coordinate; };
  if (!std::ranges::all_of(std::array{box.x1, box.y1, box.x2, box.y2}, is_coordinate) || box.width() < 0 ||
      box.height() < 0)
    refuse("[{}, {}, {}, {}] is no view of a slide", box.x1, box.y1, box.x2, box.y2);
  if (box.area() > 0 && (zoom <= 0 || !std::isfinite(zoom))) refuse("its zoom must be above 0, not {}", zoom);
  if (std::abs(milliseconds) > latest_milliseconds) refuse("its time is not one in seconds or milliseconds");
  const int64_t time = std::llround(milliseconds);
  if (!views.empty() && time < views.back().time)
    refuse("its time is before that of the view above; the views must be in order of time, with one viewing in a file");
  views.push_back({time, box, zoom});
}

void Recording::leave_at(double milliseconds) {
  if (views.empty()) return;
  const LoggedView last = views.back();
  const double silence = milliseconds - static_cast<double>(last.time);
  if (silence > 0 && silence <= longest_change_of_slide) add(milliseconds, last.box, last.zoom);
}

fs::path logged_path(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

fs::path path_of_uri(const std::string& uri) {
  const std::string path = uri.substr(0, uri.find('?'));
  return fs::path(net::unescape_url(path.starts_with("file:") ? path.substr(5) : path)).lexically_normal();
}

Logs read_logs(const std::vector<fs::path>& sources) {
  LogReader reader;
  for (const fs::path& source : sources) reader.read_source(source);
  return reader.finish();
}

}  // namespace pathvg::viewing
