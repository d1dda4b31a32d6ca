#include "apps/search/slide_job.h"

#include <nlohmann/json.hpp>

#include "apps/search/result_json.h"
#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "data/regions/search_record.h"
#include "pathvg/core/version.h"

namespace pathvg::search {
namespace {

Json values_of(SearchOptions options) { return OptionSet(options).values(); }

/// Empty if every tile could be read.
std::string describe_unreadable(const std::vector<tiles::UnreadableTile>& tiles, const fs::path& folder) {
  if (tiles.empty()) return "";
  return fmt::format("{}; {} tiles could not be read, and {} has the regions of the rest", tiles[0].reason,
                     tiles.size(), folder.empty() ? "the result" : folder.string());
}

}  // namespace

SlideOutcome SlideJob::run(const slide::ListedSlide& slide, const fs::path& folder) const {
  return search_into(slide, folder, settings_.search.tissue.region, [&](ResultFolder* results, SlideOutcome& outcome) {
    search(options_for(slide), results, outcome);
  });
}

SearchOptions SlideJob::options_for(const slide::ListedSlide& slide) const {
  SearchOptions options = settings_.search;
  if (slide.mpp > 0) options.scale.mpp = slide.mpp;
  options.tissue = options.tissue.for_slide(slide);
  return options;
}

void SlideJob::search(const SearchOptions& options, ResultFolder* results, SlideOutcome& outcome) const {
  const slide::Slide slide(outcome.slide);
  const fs::path& folder = outcome.folder;
  if (!folder.empty() && !options.tissue.region.empty())
    refuse_same_file(options.tissue.region, folder / regions::geojson_name);
  // Each key covers one more stage of the work: a tile's features, then its boxes, then the merged regions.
  const std::string features_key = sha256(settings_.model_key + slide.fingerprint());
  std::vector<std::string> scored = question_->texts;
  scored.insert(scored.end(), question_->rivals.begin(), question_->rivals.end());
  const std::string scan_key = sha256(features_key + json_line({scored, question_->least_score}));
  const std::string key =
      sha256(fmt::format("{} {} {} {} {} {}", scan_key, json_line({question_->texts, outcome.columns}),
                         json_line(values_of(options)), version(), regions::regions_format_version,
                         options.tissue.region.empty() ? "" : read_file(options.tissue.region)));
  if (results != nullptr && results->holds_answer(key)) {
    log_info("{}: already has this answer", folder.string());
    return results->follow_review(slide, outcome);
  }
  std::optional<tiles::FeatureStore> store;
  if (!settings_.features.empty()) store.emplace(settings_.features, features_key, settings_.feature_bytes, started_);
  std::optional<Journal> journal;
  if (results != nullptr) journal.emplace(results->journal(), scan_key, scored.size());
  SearchResult result =
      search_slide(slide, *question_, options, journal ? &*journal : nullptr, store ? &*store : nullptr);
  Json record = search_to_json(slide, result);
  record["key"] = key;
  record["columns"] = Json::object_t(outcome.columns.begin(), outcome.columns.end());
  record["run"] = {{"pathvg", version()},
                   {question_->scores_whole_tiles ? "encoder" : "checkpoint", settings_.model},
                   {"model_key", settings_.model_key},
                   {"settings", values_of(options)}};
  outcome.error = describe_unreadable(result.record.unreadable, folder);
  if (results == nullptr) return outcome.take_answer(record);
  results->write(slide, std::move(result), std::move(record), outcome);
  if (outcome.error.empty()) fs::remove(results->journal());
}

}  // namespace pathvg::search
