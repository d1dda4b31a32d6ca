#include <nlohmann/json.hpp>

#include "apps/viewing/formats.h"
#include "base/core/fail.h"
#include "base/core/json.h"

namespace pathvg::viewing {

const std::vector<QuPathProjects::Entry>& QuPathProjects::entries_of(const fs::path& folder) {
  if (const auto known = projects_.find(folder); known != projects_.end()) return known->second;
  const fs::path file = folder / "project.qpproj";
  std::vector<Entry> entries;
  try {
    const Json project = fs::exists(file) ? read_foreign_json(file) : Json::object();
    for (const Json& image : project.value("images", Json::array())) {
      const Json& id = image.at("entryID");
      Entry& entry =
          entries.emplace_back(Entry{id.is_string() ? id.get<std::string>() : std::to_string(id.get<int64_t>())});
      // A builder that changes a picture wraps the builder that reads it.
      Json builder = image.value("serverBuilder", Json::object());
      for (; builder.contains("builder"); builder = Json(builder["builder"])) {
        if (const std::string type = builder.value("builderType", ""); type != "pyramidize") entry.transform = type;
      }
      const std::string uri = builder.value("uri", "");
      const Json metadata = builder.value("metadata", Json::object());
      const Json power = metadata.value("magnification", Json());
      entry.atlas_key = uri.starts_with("http") ? uri.substr(0, uri.find('?')) : atlas_key_of(uri);
      entry.slide = {.key = (folder / entry.id).string(),
                     .file = uri.empty() ? logged_path(image.value("imageName", "")) : path_of_uri(uri),
                     .size = {metadata.value("width", 0), metadata.value("height", 0)},
                     .objective = power.is_number() ? power.get<double>() : 0};
    }
  } catch (const Json::exception& error) {
    refuse("{}: is not a QuPath project: {}", file.string(), error.what());
  }
  return projects_[folder] = std::move(entries);
}

void QuPathProjects::identify_slide(Recording& recording, const fs::path& file) {
  if (!recording.starts_at_bounds) return;
  // QuPath writes to PROJECT/data/ENTRY/recordings/, and the extension to PROJECT/atlas-focus/ or a zip in PROJECT.
  const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
  const bool is_in_entry = folder.filename() == "recordings";
  fs::path project = folder.filename() == "atlas-focus" ? folder.parent_path() : folder;
  if (is_in_entry) project = folder.parent_path().parent_path().parent_path();
  const std::vector<Entry>& entries = entries_of(project);
  const auto entry = is_in_entry ? std::ranges::find(entries, folder.parent_path().filename().string(), &Entry::id)
                                 : std::ranges::find(entries, recording.slide.key, &Entry::atlas_key);
  if (entry == entries.end()) {
    if (is_in_entry && !entries.empty()) refuse("{}: its image is no longer in the project", file.string());
    return;
  }
  if (!entry->transform.empty())
    refuse("{}: the project shows its slide as \"{}\", so its coordinates are not the slide's", file.string(),
           entry->transform);
  const SlideHint own = std::exchange(recording.slide, entry->slide);
  if (own.size != Size{}) recording.slide.size = own.size;
  if (own.objective > 0) recording.slide.objective = own.objective;
}

}  // namespace pathvg::viewing
