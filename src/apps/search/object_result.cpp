#include "apps/search/object_result.h"

#include <future>

#include "apps/search/object_pictures.h"
#include "apps/search/reviewed.h"
#include "apps/search/tables.h"
#include "base/core/digest.h"
#include "base/core/observer.h"
#include "base/geometry/box_json.h"
#include "data/objects/object_file.h"

namespace pathvg::search {
namespace {

ObjectSlide describe_slide(const slide::Slide& slide, const slide::SlideScale& scale,
                           const std::vector<Region>& outlines, const SearchOptions& options) {
  // The map is as fine as for tiles of this width, whatever the models are.
  constexpr double field_um = 256;
  const double mpp = scale.or_guessed();
  const slide::TissueMap tissue(slide, options.tissue.rules(slide, mpp, mpp > 0 ? cvCeil(field_um / mpp) : 512));
  return {.scale = scale,
          .bounds = slide.bounds(),
          .tissue = outlines.empty() ? tissue : tissue.within(outlines),
          .outlines = outlines,
          .hot_spot_mm2 = options.hot_spot_mm2,
          .top_k = options.top_k};
}

std::vector<std::string> texts_in(const Json& record) {
  std::vector<std::string> texts;
  for (const auto& text : record.at("texts").items()) texts.push_back(text.key());
  return texts;
}

void note_counts(const Listing& listing, Json& record) {
  record["counts"] = tallies_to_json(listing.tallies);
  record["region_count"] = listing.rows.size();
  record["status"] = listing.rows.empty() ? listing.tallies.at(0).status : "found";
  for (const Tally& tally : listing.tallies) {
    if (tally.outline.empty() && record["texts"].contains(tally.text)) record["texts"][tally.text] = tally.status;
  }
}

/// Starts the work on a thread of its own.
template <class Work>
std::future<void> beside(Work work) {
  return std::async(std::launch::async, [work, observer = &current_observer()] {
    const ObserverScope scope(*observer);
    work();
  });
}

}  // namespace

ObjectResult ObjectResult::begin(const slide::Slide& slide, const SearchOptions& options,
                                 std::span<const std::string> texts) {
  ObjectResult result{
      describe_slide(slide, slide::find_scale(slide, options.scale.mpp), options.tissue.read_region(slide), options)};
  const slide::SlideScale& scale = result.slide.scale;
  const auto if_scaled = [&](const Json& value) { return scale.mpp > 0 ? value : Json(); };
  result.record = {{"version", regions::regions_format_version},
                   {"status", ""},
                   {"complete", true},
                   {"scores", "objects"},
                   {"slide", slide.path().string()},
                   {"slide_digest", sampled_digest(slide.path())},
                   {"size", {slide.size().width, slide.size().height}},
                   {"bounds", box_to_json(slide::box_of(slide.bounds()))},
                   {"mpp", if_scaled(scale.mpp)},
                   {"mpp_source", if_scaled(scale.source)},
                   {"tissue_mm2", if_scaled(result.slide.tissue.area() * scale.mpp * scale.mpp / 1e6)},
                   {"tiles", {{"sides", Json::array()}, {"read", 0}, {"stored", 0}, {"resumed", 0}, {"seconds", 0.0}}},
                   {"texts", Json::object()},
                   {"cautions", Json::array()},
                   {"outlines", Json::array()},
                   {"unreadable_tiles", Json::array()},
                   {"why_no_count", ""}};
  for (const std::string& text : texts) result.record["texts"][text] = "";
  for (const Region& outline : result.slide.outlines)
    result.record["outlines"].push_back({{"name", outline.text}, {"rings", rings_to_json(outline.rings)}});
  return result;
}

ObjectResult ObjectResult::read(const slide::Slide& slide, const fs::path& folder, Json record) {
  SearchOptions options;
  OptionSet(options).assign_known(record.at("run").at("settings"));
  const slide::SlideScale scale = record.at("mpp").is_null()
                                      ? slide::SlideScale{0, "", slide::find_scale(slide, 0).guess}
                                      : slide::SlideScale{record["mpp"], record.at("mpp_source")};
  ObjectResult result{describe_slide(slide, scale, regions::SearchRecord::from_json(record).outlines, options),
                      objects::read_all_findings(folder), std::move(record)};
  for (const char* key : {"regions", "model_counts"}) result.record.erase(key);
  return result;
}

void ObjectResult::publish(const slide::Slide& opened, const fs::path& folder, const fs::path& staging,
                           const std::string& kept_geojson, SlideOutcome& outcome, const ObjectVisitor& visit) && {
  slide.why_no_count = record.at("why_no_count");
  const std::vector<std::string> texts = texts_in(record);
  const Listing own = list_objects(findings, texts, slide);
  // regions.json lists the model's own objects, and every other file follows the review.
  const std::optional<ReviewedObjects> reviewed =
      folder.empty() ? std::nullopt : review_objects(folder, opened, findings, own, slide);
  const ListedObjects listed{outcome.name, slide, reviewed ? reviewed->findings : findings,
                             reviewed ? reviewed->listing : own};
  record["name"] = outcome.name;
  if (reviewed) record["model_counts"] = tallies_to_json(own.tallies);
  note_counts(listed.listing, record);
  record["regions"] = Json::array();
  outcome.take_answer(record);
  record.erase("regions");
  if (visit) visit(listed);
  if (staging.empty()) return;
  auto rest = beside([&] {
    listed.write_tables(staging);
    write_object_pictures(staging, opened, listed, outcome.cautions);
  });
  if (kept_geojson.empty()) listed.write_geojson(staging / regions::geojson_name);
  record["geojson_sha256"] = kept_geojson.empty() ? file_sha256(staging / regions::geojson_name) : kept_geojson;
  ListedObjects{outcome.name, slide, findings, own}.write_record(staging / regions::record_name, record);
  write_file(staging / "summary.csv", summary_table({&outcome, 1}, texts).to_csv());
  rest.get();
}

}  // namespace pathvg::search
