#include "data/slide/cohort.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/image/image.h"
#include "base/output/output_folder.h"
#include "data/regions/outlines.h"
#include "data/slide/pyramid.h"

namespace pathvg::slide {
namespace {

/// Whether a file or folder belongs to a slide whose own file lies beside it: a MIRAX slide's data, or a JPEG of a VMS.
bool is_part_of_a_slide(const fs::path& path) {
  if (fs::is_directory(path)) return fs::exists(path / "Slidedat.ini");
  const std::string stem = path.stem();
  for (size_t end = 1; end <= stem.size() && path.extension() == ".jpg"; ++end) {
    if ((end == stem.size() || stem[end] == '_' || stem[end] == '(') &&
        fs::exists(path.parent_path() / (stem.substr(0, end) + ".vms")))
      return true;
  }
  return false;
}

/// A DICOM slide is a series of files, any one of which opens it all. The others give an identity that is already seen.
std::string identity_of(const fs::path& path, const std::string& vendor) try {
  const std::string series = vendor == "dicom" ? Slide(path).property("dicom.SeriesInstanceUID") : "";
  return series.empty() ? path : path.parent_path() / series;
} catch (const InputError&) {
  return path;
}

/// Adds the pictures that commands wrote into a folder, and the images of a data set there. None of them is a slide.
void note_own_pictures(const fs::path& folder, std::set<fs::path>& pictures) {
  for (const auto& [name, command] : OutputFolder::writers_in(folder)) pictures.insert(folder / name);
  if (std::error_code unreachable; fs::exists(folder / "train.jsonl", unreachable)) pictures.insert(folder / "images");
}

std::vector<ListedSlide> slides_under(const fs::path& folder) try {
  std::set<fs::path> files;
  std::set<fs::path> own;
  note_own_pictures(folder, own);
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.') || own.contains(*entry) || is_part_of_a_slide(*entry)) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory()) {
      note_own_pictures(*entry, own);
    } else {
      files.insert(entry->path());
    }
  }
  std::vector<ListedSlide> slides;
  std::vector<fs::path> skipped;
  std::set<std::string> seen;
  for (const fs::path& file : files) {
    const std::string vendor =
        image::has_image_extension(file) || !fs::is_regular_file(file) ? "" : openslide_vendor(file);
    if (vendor.empty() && !image::has_image_extension(file) && !has_scanner_extension(file)) {
      skipped.push_back(file);
    } else if (seen.insert(identity_of(file, vendor)).second) {
      slides.push_back({file});
    }
  }
  image::warn_of_skipped(folder, skipped);
  if (slides.empty()) refuse("{}: has no slide or image, in itself or its subfolders", folder.string());
  return slides;
} catch (const fs::filesystem_error& error) {
  refuse("{}: cannot be listed: {}", folder.string(), error.what());
}

/// The table may have been written on Windows.
fs::path path_in_manifest(const fs::path& manifest, std::string cell) {
  if (std::error_code absent; !fs::exists(manifest.parent_path() / cell, absent)) std::ranges::replace(cell, '\\', '/');
  return manifest.parent_path() / cell;
}

std::vector<ListedSlide> slides_in_manifest(const fs::path& manifest) {
  const ColumnNames slide_columns{"slide", "path", "slidepath", "wsi", "file", "filename", "image"};
  const CsvTable table = CsvTable::read(manifest, has_column(slide_columns));
  std::vector<ListedSlide> slides;
  within(manifest.string(), [&] {
    if (table.rows.empty()) refuse("lists no slide under a header with the column slide");
    const std::optional<size_t> file = find_column(table.header, slide_columns);
    const std::optional<size_t> region = find_column(table.header, {"region"});
    const std::optional<size_t> mpp = find_column(table.header, {"mpp"});
    if (!file) refuse("its header must name a column slide, with each slide's path");
    for (const auto& [cells, line] : table.rows) {
      if (cells[*file].empty()) refuse("line {} names no slide", line);
      ListedSlide& slide = slides.emplace_back(ListedSlide{path_in_manifest(manifest, cells[*file])});
      if (region && !is_missing_cell(cells[*region])) slide.region = path_in_manifest(manifest, cells[*region]);
      if (mpp && !is_missing_cell(cells[*mpp])) {
        slide.mpp = parse_decimal(cells[*mpp]).value_or(0);
        if (slide.mpp <= 0 || slide.mpp > 20)
          refuse("line {}: mpp must be microns per pixel, up to 20, not {}", line, cells[*mpp]);
      }
      for (size_t column = 0; column < cells.size(); ++column) {
        if (column != file && column != region && column != mpp && !table.header[column].empty())
          slide.columns.emplace_back(storable_name(table.header[column]), storable_name(cells[column]));
      }
    }
  });
  return slides;
}

/// The name of a slide with `parts` of its path: 0 is its stem, 1 its file name, and each further one a folder.
std::string name_with(const fs::path& path, int parts) {
  // The folder of a slide called summary.csv.svs must not take the place of its cohort's summary.csv.
  constexpr std::array own_extensions{".csv", ".json", ".html", ".cache"};
  if (const fs::path stem = stem_of(path); parts == 0 && std::ranges::count(own_extensions, stem.extension()) == 0)
    return stem;
  std::string name = path.filename();
  for (fs::path folder = fs::absolute(path).lexically_normal().parent_path(); --parts > 0;
       folder = folder.parent_path())
    name.insert(0, folder.filename().string() + "_");
  return name.starts_with('.') ? "_" + name : name;
}

void name_slides(std::vector<ListedSlide>& slides) {
  constexpr int most_parts = 16;
  std::vector<int> parts(slides.size());
  for (bool has_clash = true; has_clash;) {
    std::map<std::string, int> uses;
    for (size_t i = 0; i < slides.size(); ++i)
      ++uses[slides[i].name = storable_name(name_with(slides[i].path, parts[i]))];
    has_clash = uses.size() < slides.size();
    for (size_t i = 0; i < slides.size(); ++i) {
      if (uses[slides[i].name] > 1 && ++parts[i] > most_parts)
        refuse("{}: its name cannot be told from another slide's; rename one", slides[i].path.string());
    }
  }
}

}  // namespace

std::string ListedSlide::column(const ColumnNames& names) const {
  for (const std::string& wanted : names) {
    for (const auto& [heading, value] : columns) {
      if (letters_and_digits(heading) == wanted) return is_missing_cell(value) ? "" : without_zero_fraction(value);
    }
  }
  return "";
}

bool is_cohort(const fs::path& path) {
  constexpr std::array tables{".csv", ".tsv", ".txt", ".xlsx", ".xls"};
  return fs::is_directory(path) || std::ranges::count(tables, ascii_lower(path.extension().string())) > 0;
}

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

fs::path annotations_in(const fs::path& folder, const ListedSlide& slide) {
  std::vector<std::string> names{slide.name, slide.path.filename()};
  // Beside the slide itself, its plain stem cannot be mistaken for that of a slide in another folder.
  if (slide.name == stem_of(slide.path) || (folder == slide.path.parent_path() && slide.name != names[1]))
    names.insert(names.end(), {stem_of(slide.path), slide.path.stem()});
  std::vector<fs::path> found;
  for (const char* extension : {".geojson", ".GEOJSON", ".xml", ".XML"}) {
    for (const std::string& name : names) {
      const fs::path file = folder / (name + extension);
      // Scanners leave XML files of other kinds beside their slides.
      const bool is_other_xml =
          regions::is_xml(file) && starts_like(file, "<?xml") && !starts_like(file, "Annotations");
      if (fs::exists(file) && !is_other_xml &&
          (found.empty() || regions::is_xml(found.back()) != regions::is_xml(file)))
        found.push_back(file);
    }
  }
  if (found.size() > 1) log_warning("{} is read, and {} is not", found[0].string(), found[1].string());
  return found.empty() ? fs::path() : found[0];
}

}  // namespace pathvg::slide
