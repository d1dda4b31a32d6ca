#include "pathvg/datasets/slide_labels.h"

#include <map>
#include <optional>

#include "pathvg/core/box_index.h"
#include "pathvg/core/digest.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/datasets/search_record.h"
#include "pathvg/text/trained_texts.h"
#include "pathvg/text/unicode.h"

namespace pathvg::datasets {
namespace {

constexpr double same_target_iou = 0.5;

/// Finds which of some regions a box repeats.
class RegionFinder {
 public:
  explicit RegionFinder(std::span<const slide::Region> regions) : regions_(regions) {
    for (size_t i = 0; i < regions.size(); ++i) index_.insert(regions[i].box, i);
  }

  [[nodiscard]] std::optional<size_t> find(const Box& box, const std::string& text, double least_iou) const {
    for (const size_t i : index_.near(box)) {
      if (iou(box, regions_[i].box) >= least_iou && text::text_key(text) == text::text_key(regions_[i].text)) return i;
    }
    return std::nullopt;
  }

 private:
  static constexpr double cell_side = 1024;
  std::span<const slide::Region> regions_;
  BoxIndex index_{cell_side};
};

std::vector<slide::Region> as_regions(const std::vector<Annotation>& rows) {
  std::vector<slide::Region> regions;
  for (const Annotation& row : rows) regions.push_back({row.box, 1, row.expressions[0]});
  return regions;
}

/// A file of annotations, and the regions.json of the search that it corrects, if there is one.
struct Review {
  fs::path geojson;
  fs::path record = {};
};

/// The record that a search keeps beside its regions.geojson, and beside each file of corrections that it set aside.
fs::path record_beside(const fs::path& geojson) {
  const std::string name = geojson.filename();
  const fs::path record = fs::path(geojson).replace_extension(".json");
  return (name == "regions.geojson" || name.starts_with("edited-")) && fs::exists(record) ? record : fs::path();
}

bool is_unreviewed(const Review& review) {
  return !review.record.empty() && SearchRecord::read(review.record).geojson_sha256 == file_sha256(review.geojson);
}

/// The slide's folder within a search's output folder; empty if it has none.
fs::path search_folder_in(const fs::path& folder, const slide::ListedSlide& slide) {
  if (fs::exists(folder / slide.name / "regions.geojson")) return folder / slide.name;
  const bool is_own = fs::exists(folder / "regions.geojson") && fs::exists(folder / "regions.json") &&
                      SearchRecord::read(folder / "regions.json").slide.filename() == slide.path.filename();
  return is_own ? folder : fs::path();
}

/// The corrections that searches set aside in a folder, oldest first.
std::vector<Review> set_aside_in(const fs::path& folder) {
  std::multimap<fs::file_time_type, fs::path> by_time;
  for (const fs::path& file : files_in(folder, {".geojson"})) {
    if (file.filename().string().starts_with("edited-")) by_time.emplace(fs::last_write_time(file), file);
  }
  std::vector<Review> reviews;
  for (const auto& [time, file] : by_time) reviews.push_back({file, record_beside(file)});
  return reviews;
}

/// The slide's files of annotations, oldest first.
std::vector<Review> find_reviews(const slide::ListedSlide& slide, const LabelSources& sources) {
  const fs::path folder = sources.annotations.empty() ? slide.path.parent_path() : sources.annotations;
  const bool names_file = !sources.annotations.empty() && !fs::is_directory(sources.annotations);
  const fs::path own = names_file ? sources.annotations : slide::annotations_in(folder, slide);
  const fs::path reviewed_search = sources.found.empty() ? fs::path() : search_folder_in(sources.found, slide);
  if (!sources.found.empty() && reviewed_search.empty())
    log_warning("{}: has no search of {}, so no deleted region is learned", sources.found.string(), slide.name);

  std::vector<Review> reviews;
  if (!own.empty())
    reviews.push_back({own, reviewed_search.empty() ? record_beside(own) : reviewed_search / "regions.json"});
  if (const fs::path search = names_file ? fs::path() : search_folder_in(folder, slide); !search.empty()) {
    std::ranges::move(set_aside_in(search), std::back_inserter(reviews));
    reviews.push_back({search / "regions.geojson", record_beside(search / "regions.geojson")});
  }
  std::erase_if(reviews, [&](const Review& review) {
    if (sources.reviewed || !is_unreviewed(review)) return false;
    const std::string cause = review.geojson.string() + ": is as the search wrote it, so nobody has corrected it";
    const char* remedy = "if you have checked it and every region is right, add --reviewed";
    if (names_file)
      refuse("{}; save your corrections over it, name the search's folder to take its edited-*.geojson, or, {}", cause,
             remedy);
    log_warning("{}, and it is left out; {}", cause, remedy);
    return true;
  });
  return reviews;
}

std::vector<Annotation> read_targets(const slide::Slide& slide, const fs::path& geojson, const LabelSources& sources,
                                     std::vector<std::string>& bad_rows) {
  std::vector<Annotation> rows;
  const std::string& label = sources.label;
  size_t ignored = 0;
  for (const slide::Outline& outline : slide::read_outlines(geojson, slide.bounds().tl(), sources.box_size)) {
    // In QuPath, a class that ends in a star marks an area, and no structure.
    if (outline.classification.ends_with('*')) {
      ++ignored;
      continue;
    }
    Annotation row;
    row.box = intersection(outline.box, slide::box_of(slide.bounds()));
    row.expressions = {slide::text_of(outline, label)};
    const std::string place = fmt::format("{}: feature {}", geojson.string(), outline.feature);
    if (!text::is_utf8(row.expressions[0])) {
      bad_rows.push_back(place + ": its text is not UTF-8; save the file as UTF-8");
    } else if (row.box.area() == 0) {
      bad_rows.push_back(
          fmt::format("{}: has no area on {}; was it drawn on another slide?", place, slide.path().string()));
    } else if (row.expressions[0].empty()) {
      bad_rows.push_back(fmt::format("{}: has no {}", place, label == "auto" ? "name, description or class" : label));
    } else if (row.expressions[0] = sources.phrases->of(row.expressions[0]); !row.expressions[0].empty()) {
      rows.push_back(row);
    }
  }
  if (ignored > 0)
    log_warning("{}: left out {} annotations of classes such as Ignore* and Region*", geojson.string(), ignored);
  return rows;
}

}  // namespace

void SlideLabels::add_targets(std::vector<Annotation> later, std::span<const slide::Region> untouched) {
  constexpr double untouched_iou = 0.98;
  const std::vector<slide::Region> earlier = as_regions(targets);
  const RegionFinder earlier_targets(earlier);
  const RegionFinder predictions(untouched);
  for (Annotation& row : later) {
    if (const std::optional<size_t> same = earlier_targets.find(row.box, row.expressions[0], same_target_iou); !same) {
      targets.push_back(std::move(row));
    } else if (!predictions.find(row.box, row.expressions[0], untouched_iou)) {
      targets[*same].box = row.box;
    }
  }
}

bool has_slide_labels(const slide::ListedSlide& listed, const LabelSources& sources) {
  return !find_reviews(listed, sources).empty();
}

bool read_slide_labels(const slide::Slide& slide, const slide::ListedSlide& listed, const LabelSources& sources,
                       SlideLabels& labels) {
  const std::vector<Review> reviews = find_reviews(listed, sources);
  if (reviews.empty())
    log_warning(
        "{}: has no {}.geojson or .xml and no reviewed search, and is left out; --annotations says where to look",
        slide.path().string(), listed.name);
  std::vector<slide::Region> shown;
  for (const auto& [geojson, record] : reviews) {
    std::vector<slide::Region> regions;
    if (!record.empty()) {
      SearchRecord search = SearchRecord::read(record);
      if (search.size != slide.size())
        refuse("{}: is of a search of another slide than {}", record.string(), slide.path().string());
      regions = std::move(search.regions);
    }
    log_info("{}: reading {}", listed.name, geojson.string());
    labels.add_targets(read_targets(slide, geojson, sources, labels.bad_rows), regions);
    shown.insert(shown.end(), regions.begin(), regions.end());
  }
  // A deleted region that lies on a known target was a poor box or a repeat, and says nothing against that target.
  const std::vector<slide::Region> targets = as_regions(labels.targets);
  const RegionFinder known(targets);
  std::ranges::copy_if(shown, std::back_inserter(labels.rejected), [&](const slide::Region& region) {
    return intersection(region.box, slide::box_of(slide.bounds())) == region.box &&
           !known.find(region.box, region.text, same_target_iou);
  });
  if (!shown.empty())
    log_info("{}: {} of the search's {} regions were rejected", listed.name, labels.rejected.size(), shown.size());
  return !reviews.empty();
}

}  // namespace pathvg::datasets
