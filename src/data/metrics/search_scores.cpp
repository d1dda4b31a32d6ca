
#include "data/metrics/search_scores.h"

#include <set>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/text/trained_texts.h"
#include "data/labels/phrases.h"
#include "data/regions/outlines.h"
#include "data/regions/region_folder.h"
#include "data/slide/cohort.h"

namespace pathvg::metrics {
namespace {

struct ScoredSlide {
  regions::SearchRecord search;
  std::vector<regions::Outline> truth = {};
};

/// Reads a search with its annotations, leaving out those outside the outlines that were searched.
ScoredSlide read_scored_slide(const fs::path& file, fs::path truth, double box_size, datasets::Phrases& phrases) {
  ScoredSlide scored{regions::SearchRecord::read(file)};
  regions::SearchRecord& search = scored.search;
  std::vector<regions::Outline> ignored;
  if (!search.is_complete)
    refuse("{}: some tiles could not be read, and their targets would count as missed; search a whole copy",
           file.string());
  truth = truth_file_of(file, search, truth);
  for (regions::Outline& outline : regions::read_annotated_areas(truth, regions::origin_of(search.bounds), box_size)) {
    outline.box = intersection(outline.box, search.bounds);
    if (outline.box.area() == 0)
      refuse("{}: feature {} has no area on {}; was it drawn on another slide?", truth.string(), outline.feature,
             search.slide.string());
    const auto holds = [&](const Region& searched) { return searched.contains(centre_of(outline.box)); };
    if (outline.is_ignored()) ignored.push_back(outline);
    if (outline.marks_area() || (!search.outlines.empty() && std::ranges::none_of(search.outlines, holds))) continue;
    for (std::string* label : {&outline.name, &outline.description, &outline.classification})
      *label = phrases.of(*label);
    if (outline.text.empty() || !(outline.name + outline.classification).empty())
      scored.truth.push_back(std::move(outline));
  }
  // Nobody has said what an ignored area holds, so a region there is neither right nor wrong.
  const auto is_ignored = [&](const auto& one) {
    return std::ranges::any_of(ignored,
                               [&](const regions::Outline& area) { return area.contains(centre_of(one.box)); });
  };
  std::erase_if(scored.truth, is_ignored);
  std::erase_if(search.regions, is_ignored);
  return scored;
}

/// An annotation is a target of the text if its name, description or class is that text. One without any of them is a
/// target if only one text was searched for.
Ranking rank_regions_of(const std::string& text, const std::vector<ScoredSlide>& slides, double least_iou) {
  const std::string key = text::text_key(text);
  std::vector<Match> matches;
  size_t targets = 0;
  for (const auto& [search, outlines] : slides) {
    std::vector<Box> truth;
    for (const regions::Outline& outline : outlines) {
      const std::array labels{outline.name, outline.description, outline.classification};
      if (std::ranges::count(labels, key, text::text_key) > 0 ||
          (search.texts.size() == 1 && std::ranges::all_of(labels, &std::string::empty)))
        truth.push_back(outline.box);
    }
    std::vector<ScoredBox> found;
    for (const Region& region : search.regions) {
      if (region.text == text) found.push_back({region.box, region.score});
    }
    std::ranges::copy(match_boxes(found, truth, least_iou), std::back_inserter(matches));
    targets += truth.size();
  }
  return {std::move(matches), targets};
}

}  // namespace

std::vector<fs::path> search_files(const fs::path& found) {
  if (!fs::is_directory(found)) return {found};
  if (!fs::exists(found / regions::cohort_summary_name)) return {found / regions::record_name};
  std::vector<fs::path> files;
  for (const regions::SearchedSlide& slide : regions::read_cohort_summary(found)) {
    if (slide.status == "failed")
      refuse("the search of {} failed, so the cohort cannot be scored", slide.slide.string());
    files.push_back(found / slide.name / regions::record_name);
  }
  return files;
}

fs::path truth_file_of(const fs::path& record, const regions::SearchRecord& search, const fs::path& truth) {
  if (!fs::is_directory(truth)) return truth;
  fs::path file = slide::annotations_in(truth, {search.slide, fs::absolute(record).parent_path().filename()});
  if (file.empty()) file = slide::annotations_in(truth, {search.slide, slide::stem_of(search.slide)});
  if (file.empty())
    refuse("{}: has no {}.geojson; a slide without targets needs one with no features", truth.string(),
           search.slide.stem().string());
  return file;
}

RegionScores score_search(const SearchAndTruth& settings) {
  const std::vector<fs::path> files = search_files(settings.regions);
  if (files.empty()) refuse("{}: holds no searched slide", settings.regions.string());
  if (files.size() > 1 && !fs::is_directory(settings.truth)) refuse("for several slides, --truth must be a folder");
  RegionScores scores{.slides = files.size(), .least_iou = settings.iou};
  std::vector<ScoredSlide> slides;
  std::set<std::string> labels;
  datasets::Phrases phrases(settings.phrases);
  for (const fs::path& file : files) {
    scores.tissue_mm2 +=
        slides.emplace_back(read_scored_slide(file, settings.truth, settings.box_size, phrases)).search.tissue_mm2;
    slides.back().search.refuse_other_search(slides[0].search);
    for (const regions::Outline& outline : slides.back().truth)
      labels.insert(outline.classification.empty() ? outline.name : outline.classification);
  }
  const auto lacks_scale = [](const ScoredSlide& one) {
    return one.search.tissue_mm2 == 0 && !one.search.regions.empty();
  };
  if (std::ranges::any_of(slides, lacks_scale)) scores.tissue_mm2 = 0;
  for (const std::string& text : slides[0].search.texts)
    scores.by_text.emplace_back(text, rank_regions_of(text, slides, settings.iou));
  if (!labels.empty() &&
      std::ranges::all_of(scores.by_text, [](const auto& text) { return text.second.targets() == 0; }))
    refuse("no annotation is called \"{}\"; --phrases says which class each text stands for. The annotations are:{}",
           fmt::join(slides[0].search.texts, "\" or \""), list_some({labels.begin(), labels.end()}));
  return scores;
}

}  // namespace pathvg::metrics
