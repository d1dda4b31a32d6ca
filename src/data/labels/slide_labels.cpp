#include "data/labels/slide_labels.h"

#include <map>
#include <optional>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/geometry/polygons.h"
#include "base/text/unicode.h"
#include "data/labels/region_finder.h"
#include "data/labels/review_labels.h"
#include "data/regions/outlines.h"
#include "data/regions/region_folder.h"

namespace pathvg::datasets {
namespace {

using regions::Corrections;
using regions::RegionFolder;

/// The slide's own folder within a search's output folder.
std::optional<RegionFolder> search_folder_in(const fs::path& folder, const slide::ListedSlide& slide) {
  if (fs::exists(folder / slide.name / regions::geojson_name)) return RegionFolder{folder / slide.name};
  const RegionFolder whole{folder};
  const bool is_own = fs::exists(folder / regions::geojson_name) && whole.holds_search() &&
                      whole.record().slide.filename() == slide.path.filename();
  return is_own ? std::optional(whole) : std::nullopt;
}

/// The slide's files of annotations, oldest first.
std::vector<Corrections> find_corrections(const slide::ListedSlide& slide, const LabelSources& sources) {
  const fs::path folder = sources.annotations.empty() ? slide.path.parent_path() : sources.annotations;
  const bool names_file = !sources.annotations.empty() && !fs::is_directory(sources.annotations);
  const fs::path own = names_file ? sources.annotations : slide::annotations_in(folder, slide);
  const auto reviewed_search = sources.found.empty() ? std::nullopt : search_folder_in(sources.found, slide);
  if (!sources.found.empty() && !reviewed_search)
    log_warning("{}: has no search of {}, so no deleted region is learned", sources.found.string(), slide.name);

  std::vector<Corrections> files;
  if (!own.empty())
    files.push_back(reviewed_search ? Corrections{own, reviewed_search->path / regions::record_name}
                                    : Corrections::of(own));
  if (const auto search = names_file ? std::nullopt : search_folder_in(folder, slide))
    std::ranges::move(search->corrections(), std::back_inserter(files));
  std::erase_if(files, [&](const Corrections& file) {
    if (sources.reviewed || !file.is_untouched()) return false;
    if (sources.review != nullptr) return true;
    const std::string cause = file.geojson.string() + ": is as the search wrote it, so nobody has corrected it";
    const char* remedy = "if you have checked that every region is right and none is missing, add --reviewed";
    if (names_file)
      refuse("{}; save your corrections over it, name the search's folder to take its edited-*.geojson, or, {}", cause,
             remedy);
    log_warning("{}, and it is left out; {}", cause, remedy);
    return true;
  });
  return files;
}

/// An object is one row, but each part of a piece of tissue has its own.
void add_valid_rows(Annotation row, std::vector<Annotation>& rows) {
  if (row.kind == Kind::tissue) {
    for (const Shape& part : repaired(row)) static_cast<Shape&>(rows.emplace_back(row)) = part;
  } else {
    row.rings = label_rings(row);
    rows.push_back(std::move(row));
  }
}

std::vector<Annotation> read_targets(const slide::Slide& slide, const fs::path& geojson, const LabelSources& sources,
                                     SlideLabels& labels) {
  std::vector<Annotation> rows;
  std::vector<std::string>& bad_rows = labels.bad_rows;
  const std::string& label = sources.label;
  const std::vector<regions::Outline> outlines = regions::read_outlines(geojson, slide.bounds().tl(), sources.box_size);
  const std::vector<std::string> texts = regions::texts_of(outlines, label);
  const bool has_detections = std::ranges::any_of(outlines, &regions::Outline::is_detection);
  size_t unnamed = 0;
  for (size_t index = 0; index < outlines.size(); ++index) {
    const regions::Outline& outline = outlines[index];
    if (outline.is_ignored()) labels.ignored.push_back(outline.box);
    if (outline.marks_area() || (has_detections && outline.frames_detections(outlines))) continue;
    Annotation row = Annotation::of(outline);
    row.box = intersection(outline.box, slide::box_of(slide.bounds()));
    row.expressions = {texts[index].empty() ? sources.text : texts[index]};
    if (row.expressions[0].empty() && (outline.is_detection || outline.kind == Kind::point)) {
      ++unnamed;
      continue;
    }
    const std::string place = fmt::format("{}: feature {}", geojson.string(), outline.feature);
    if (!text::is_utf8(row.expressions[0])) {
      bad_rows.push_back(place + ": its text is not UTF-8; save the file as UTF-8");
    } else if (row.box.area() == 0) {
      bad_rows.push_back(
          fmt::format("{}: has no area on {}; was it drawn on another slide?", place, slide.path().string()));
    } else if (row.expressions[0].empty()) {
      bad_rows.push_back(fmt::format("{}: has no {}", place, label == "auto" ? "class or name" : label));
    } else if (row.expressions[0] = sources.phrases->of(row.expressions[0]); !row.expressions[0].empty()) {
      if (sources.is_tissue(row.expressions[0]) && row.kind != Kind::point) row.kind = Kind::tissue;
      within(place, [&] { add_valid_rows(row, rows); });
    }
  }
  if (unnamed > 0)
    log_warning("{}: left out {} points and detections without a class; --text names them", geojson.string(), unnamed);
  if (const auto areas = std::ranges::count_if(outlines, &regions::Outline::marks_area); areas > 0)
    log_info("{}: {} annotations, of classes such as Ignore* and Region*, are no targets", geojson.string(), areas);
  return rows;
}

/// Corrections of one search are the same source under any name. Any other file is known by where it lies.
std::string source_of(const fs::path& geojson, std::span<const Region> searched) {
  std::string identity = searched.empty() ? fs::weakly_canonical(geojson).string() : "";
  for (const Region& hit : searched)
    identity += fmt::format("{} {} {} {} {}\n", hit.box.x1, hit.box.y1, hit.box.x2, hit.box.y2, hit.text);
  return sha256(identity).substr(0, 12);
}

/// Takes back what an earlier round took from this source, since the source now says how those targets are to be.
void withdraw_earlier(const std::string& source, const std::vector<Region>& searched,
                      const std::vector<Annotation>& now, SlideLabels& labels) {
  const RegionFinder kept(as_regions(now));
  const RegionFinder hits(searched);
  const auto is_from_source = [&](const Annotation& row) {
    // The first sets named no sources, but their copies of a search's hits can be told by their boxes.
    return row.label_source.empty() ? hits.find_in_place(row.region(), untouched_iou).has_value()
                                    : row.label_source == source;
  };
  const auto is_kept = [&](const Annotation& row) { return kept.find(row.region(), same_target_iou).has_value(); };
  const auto is_near_one_now = [&](const Annotation& row) {
    return is_from_source(row) && (kept.touches(row.box) || is_kept(row));
  };
  // A file with nothing in the earlier one's places is further work that was saved under the same name.
  if (searched.empty() && std::ranges::none_of(labels.targets, is_near_one_now)) {
    for (Annotation& row : labels.targets) {
      if (row.label_source == source) row.label_source += "-earlier";
    }
    return;
  }
  std::erase_if(labels.targets, [&](const Annotation& row) {
    if (!is_from_source(row) || is_kept(row)) return false;
    if (!hits.find_in_place(row.region(), untouched_iou)) labels.rejected.push_back(row.region());
    return true;
  });
}

/// Adds the files' targets, and takes all that their searches showed for rejected. Returns the number of those.
size_t add_corrections(const slide::Slide& slide, const slide::ListedSlide& listed,
                       const std::vector<Corrections>& files, const LabelSources& sources, SlideLabels& labels) {
  std::set<std::string> read;
  bool covers_slide = false;
  for (const auto& [geojson, record] : files) {
    std::vector<Region> regions;
    const size_t outlines_before = labels.searched.size();
    if (!record.empty()) {
      regions::SearchRecord search = regions::SearchRecord::read(record);
      if (search.size != slide.size() || !search.may_be_of(slide.path()))
        refuse("{}: is of a search of another slide than {}", record.string(), slide.path().string());
      regions = std::move(search.regions);
      labels.searched.insert(labels.searched.end(), search.outlines.begin(), search.outlines.end());
    }
    covers_slide |= labels.searched.size() == outlines_before;
    log_info("{}: reading {}", listed.name, geojson.string());
    std::vector<Annotation> targets = read_targets(slide, geojson, sources, labels);
    const std::string source = source_of(geojson, regions);
    for (Annotation& row : targets) row.label_source = source;
    // After a new search, a file that the user began again from its hits need not repeat the one that was set aside.
    if (read.insert(source).second) withdraw_earlier(source, regions, targets, labels);
    labels.add_targets(std::move(targets), regions);
    labels.rejected.insert(labels.rejected.end(), regions.begin(), regions.end());
  }
  if (covers_slide) labels.searched.clear();
  return labels.rejected.size();
}

}  // namespace

void SlideLabels::add_targets(std::vector<Annotation> later, std::vector<Region> untouched) {
  const RegionFinder earlier_targets(as_regions(targets));
  const RegionFinder predictions(std::move(untouched));
  for (Annotation& row : later) {
    if (const std::optional<size_t> same = earlier_targets.find(row.region(), same_target_iou); !same) {
      targets.push_back(std::move(row));
    } else if (!predictions.find_in_place(row.region(), untouched_iou)) {
      static_cast<Shape&>(targets[*same]) = row;
    }
  }
}

bool has_slide_labels(const slide::ListedSlide& listed, const LabelSources& sources) {
  return sources.review != nullptr || !find_corrections(listed, sources).empty();
}

bool read_slide_labels(const slide::Slide& slide, const slide::ListedSlide& listed, const LabelSources& sources,
                       SlideLabels& labels) {
  const Review* review = sources.review;
  if (review != nullptr) review->folder().check(slide);
  const std::vector<Corrections> files =
      sources.is_attention ? std::vector<Corrections>() : find_corrections(listed, sources);
  if (review == nullptr && files.empty()) {
    log_warning(
        "{}: has no {}.geojson or .xml and no reviewed search, and is left out; --annotations says where to look",
        slide.path().string(), listed.name);
    return false;
  }
  const size_t shown = add_corrections(slide, listed, files, sources, labels);
  if (review != nullptr && sources.is_attention) {
    add_attention(*review, *sources.phrases, labels);
  } else if (review != nullptr) {
    const bool is_corrected = !files.empty() && files.back().geojson.filename() == regions::geojson_name;
    const Undecided rest = sources.reviewed ? Undecided::accepted : Undecided::unknown;
    add_decisions(*review, is_corrected ? Undecided::settled : rest, *sources.phrases, labels);
    labels.is_only_hits = !review->folder().is_viewing && files.empty() && !sources.reviewed;
  }
  // A deleted region that lies on a known target was a poor box or a repeat, and says nothing against that target.
  const RegionFinder known(as_regions(labels.targets));
  for (std::vector<Region>* regions : {&labels.rejected, &labels.undecided}) {
    std::erase_if(*regions, [&](const Region& region) {
      return intersection(region.box, slide::box_of(slide.bounds())) != region.box ||
             known.find_in_place(region, same_target_iou);
    });
  }
  if (shown > 0 && review == nullptr)
    log_info("{}: {} of the search's {} regions were rejected", listed.name, labels.rejected.size(), shown);
  return true;
}

}  // namespace pathvg::datasets
