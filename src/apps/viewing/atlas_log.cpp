// The files of the Patoloji Atlası extension for QuPath. Their user, annotations and cursor are never read.
#include <nlohmann/json.hpp>

#include "apps/viewing/formats.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/log.h"
#include "base/core/strings.h"

namespace pathvg::viewing {
namespace {

constexpr std::string_view schema_prefix = "atlas-focus-contribution/";
constexpr int first_schema_with_zoom = 4;
constexpr int newest_schema = 5;
/// The extension samples every 250 ms, and itself credits a sample with at most this.
constexpr int64_t longest_sample = 500;

int schema_of(const Json& json) {
  const std::string name = json.value("schema", "");
  const double number =
      name.starts_with(schema_prefix) ? parse_number(name.substr(schema_prefix.size())).value_or(0) : 0;
  if (number < 1 || number > newest_schema)
    refuse("has the schema {}, and pathvg knows those up to {}{}", excerpt(name), schema_prefix, newest_schema);
  return static_cast<int>(number);
}

SlideHint atlas_slide(const Json& json) {
  SlideHint slide{.key = json.value("slideKey", ""),
                  .size = {json.value("imageWidth", 0), json.value("imageHeight", 0)}};
  if (!slide.key.starts_with("sha256:")) slide.file = path_of_uri(slide.key).filename();
  if (const Json power = json.value("baseMagnification", Json()); power.is_number()) slide.objective = power;
  return slide;
}

Recording atlas_recording(const fs::path& path, const Json& json) {
  const bool has_zoom = schema_of(json) >= first_schema_with_zoom;
  Recording recording{.log = path,
                      .slide = atlas_slide(json),
                      .zoom_unit = has_zoom ? ZoomUnit::downsample : ZoomUnit::unknown,
                      .starts_at_bounds = true,
                      .longest_row = longest_sample,
                      .session = json.value("sessionId", "")};
  for (const Json& point : json.at("path")) {
    const auto at = [&](size_t index) { return point.at(index).get<double>(); };
    // A point is the time, the view's centre and size, and a thousand times its downsample.
    const Box box{at(1) - at(3) / 2, at(2) - at(4) / 2, at(1) + at(3) / 2, at(2) + at(4) / 2};
    try {
      recording.add(at(0), box, has_zoom ? at(5) / 1000 : 1);
    } catch (const InputError& error) {
      refuse("point {} of its path: {}", recording.views.size() + 1, error.what());
    }
  }
  return recording;
}

}  // namespace

std::string atlas_key_of(const std::string& uri) { return "sha256:" + sha256(uri.substr(0, uri.find('?'))); }

bool is_atlas_file(std::string_view start) {
  return trim(start).starts_with('{') && (start.find("atlas-focus-contribution") != std::string_view::npos ||
                                          start.find("\"gridWidth\"") != std::string_view::npos);
}

std::vector<Recording> read_atlas_file(const fs::path& path) {
  const Json json = read_foreign_json(path);
  if (!json.contains("path") || json["path"].empty()) {
    log_warning("{}: has a dwell grid, but no path of views; only the extension's blinded recordings have one",
                path.string());
    return {};
  }
  if (json.value("pathTruncated", Json()) == true)
    log_warning("{}: the extension ended its path early, so the rest of the viewing is missing", path.string());
  return within(path.string(), [&] {
    try {
      return std::vector{atlas_recording(path, json)};
    } catch (const Json::exception& error) {
      refuse("is not a recording of the Patoloji Atlası extension: {}", error.what());
    }
  });
}

}  // namespace pathvg::viewing
