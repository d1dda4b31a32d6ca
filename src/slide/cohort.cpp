#include "pathvg/slide/cohort.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "pathvg/core/csv.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/strings.h"
#include "pathvg/image/image.h"

namespace pathvg::slide {
namespace {

bool has_slide_extension(const fs::path& file) {
  static const std::vector<std::string> scanners = split(".svs .ndpi .mrxs .scn .bif .vms .vmu .svslide .czi", ' ');
  const std::string extension = ascii_lower(file.extension().string());
  return std::ranges::count(scanners, extension) + std::ranges::count(image::image_extensions, extension) > 0;
}

/// Whether a file or folder is one that search, predict or import wrote, judging by the files beside it.
bool is_own_result(const fs::path& path) {
  const std::string name = path.filename();
  const auto lies_beside = [&](const char* other) { return fs::exists(path.parent_path() / other); };
  if (name == "crops" || name == "tissue.jpg" || name == "overlay.jpg" || (name.starts_with("heat") && name.ends_with(".jpg")))
    return lies_beside("regions.geojson") || lies_beside("regions.json");
  if (name.ends_with("_overlay.jpg") || name.ends_with("_heat.jpg")) return lies_beside("predictions.jsonl");
  return name == "images" && lies_beside("train.jsonl");
}

std::vector<ListedSlide> slides_under(const fs::path& folder) try {
  std::vector<ListedSlide> slides;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.') || is_own_result(entry->path())) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() && has_slide_extension(entry->path())) {
      slides.push_back({entry->path()});
    }
  }
  if (slides.empty()) refuse("{}: has no slide or image, in itself or its subfolders", folder.string());
  std::ranges::sort(slides, {}, &ListedSlide::path);
  return slides;
} catch (const fs::filesystem_error& error) {
  refuse("{}: cannot be listed: {}", folder.string(), error.what());
}

/// The separator that a manifest's first line uses most.
char manifest_separator(std::string_view text) {
  text = trim(text);
  const std::string_view header = text.substr(0, text.find_first_of("\r\n"));
  return std::ranges::max({',', ';', '\t'}, {}, [&](char separator) { return std::ranges::count(header, separator); });
}

std::vector<ListedSlide> slides_in_manifest(const fs::path& manifest) {
  const std::string contents = read_file(manifest);
  std::vector<ListedSlide> slides;
  std::vector<std::string> header;
  const auto add = [&](const CsvRecord& fields, size_t line) {
    if (header.empty()) {
      std::ranges::transform(fields, std::back_inserter(header), letters_and_digits);
      return true;
    }
    const auto field = [&](std::initializer_list<std::string_view> names) -> std::optional<std::string> {
      for (const std::string_view name : names) {
        const auto column = static_cast<size_t>(std::ranges::find(header, name) - header.begin());
        if (column < header.size()) return column < fields.size() ? fields[column] : "";
      }
      return std::nullopt;
    };
    const std::optional<std::string> file = field({"slide", "path", "slidepath", "wsi", "file", "filename", "image"});
    if (!file) refuse("its first line must name a column slide, with each slide's path");
    if (file->empty()) refuse("line {} names no slide", line);
    ListedSlide& slide = slides.emplace_back(ListedSlide{manifest.parent_path() / *file});
    if (const std::string region = field({"region"}).value_or(""); !region.empty())
      slide.region = manifest.parent_path() / region;
    if (std::string mpp = field({"mpp"}).value_or(""); !mpp.empty()) {
      std::ranges::replace(mpp, ',', '.');
      slide.mpp = parse_number(mpp).value_or(0);
      if (slide.mpp <= 0 || slide.mpp > 20) refuse("line {}: mpp must be microns per pixel, up to 20, not {}", line, mpp);
    }
    return true;
  };
  within(manifest.string(), [&] {
    refuse_utf16(contents);
    read_csv(strip_bom(contents), manifest_separator(contents), add);
    if (slides.empty()) refuse("lists no slide under a header with the column slide");
  });
  return slides;
}

/// The name of a slide with `parts` of its path: 0 is its stem, 1 its file name, and each further one a folder.
std::string name_with(const fs::path& path, int parts) {
  if (parts == 0) return path.stem();
  std::string name = path.filename();
  for (fs::path folder = fs::absolute(path).lexically_normal().parent_path(); --parts > 0; folder = folder.parent_path())
    name.insert(0, folder.filename().string() + "_");
  return name;
}

void name_slides(std::vector<ListedSlide>& slides) {
  constexpr int most_parts = 16;
  std::vector<int> parts(slides.size());
  for (bool has_clash = true; has_clash;) {
    std::map<std::string, int> uses;
    for (size_t i = 0; i < slides.size(); ++i) ++uses[slides[i].name = name_with(slides[i].path, parts[i])];
    has_clash = uses.size() < slides.size();
    for (size_t i = 0; i < slides.size(); ++i) {
      if (uses[slides[i].name] > 1 && ++parts[i] > most_parts)
        refuse("{}: its name cannot be told from another slide's; rename one", slides[i].path.string());
    }
  }
}

}  // namespace

bool is_cohort(const fs::path& path) { return fs::is_directory(path) || ascii_lower(path.extension().string()) == ".csv"; }

std::vector<ListedSlide> list_slides(const std::vector<fs::path>& sources) {
  std::vector<ListedSlide> slides;
  std::set<fs::path> seen;
  for (const fs::path& source : sources) {
    std::vector<ListedSlide> listed{{source}};
    if (is_cohort(source)) listed = fs::is_directory(source) ? slides_under(source) : slides_in_manifest(source);
    for (ListedSlide& slide : listed) {
      if (seen.insert(fs::absolute(slide.path).lexically_normal()).second) slides.push_back(std::move(slide));
    }
  }
  name_slides(slides);
  return slides;
}

fs::path geojson_in(const fs::path& folder, const ListedSlide& slide) {
  std::vector<std::string> names{slide.name, slide.path.filename()};
  // Beside the slide itself, its plain stem cannot be mistaken for that of a slide in another folder.
  if (folder == slide.path.parent_path() && slide.name != names[1]) names.push_back(slide.path.stem());
  for (const std::string& name : names) {
    if (fs::exists(folder / (name + ".geojson"))) return folder / (name + ".geojson");
  }
  return {};
}

}  // namespace pathvg::slide
