#include "apps/search/result_json.h"

#include <nlohmann/json.hpp>

#include "base/core/digest.h"
#include "base/geometry/box_json.h"
#include "base/geometry/geometry.h"
#include "data/regions/search_record.h"

namespace pathvg::search {
namespace {

slide::Tile tile_from_json(const Json& json) {
  const Box box = parse_box(json, "box");
  return {{cv::Point2d(box.x1, box.y1), cv::Point2d(box.x2, box.y2)}, cvRound(longer_side(box))};
}

}  // namespace

Json search_to_json(const slide::Slide& slide, const SearchResult& result) {
  const double mpp = result.scale.mpp;
  const auto if_scaled = [&](const Json& value) { return mpp > 0 ? value : Json(); };
  const ScanRecord& record = result.record;
  Json json = {{"version", regions::regions_format_version},
               {"status", result.status()},
               {"complete", record.unreadable.empty()},
               {"scores", result.scores_whole_tiles ? "tiles" : "boxes"},
               {"slide", slide.path().string()},
               {"slide_digest", sampled_digest(slide.path())},
               {"size", {slide.size().width, slide.size().height}},
               {"bounds", box_to_json(slide::box_of(slide.bounds()))},
               {"mpp", if_scaled(mpp)},
               {"mpp_source", if_scaled(result.scale.source)},
               {"tissue_mm2", if_scaled(result.tissue.area() * mpp * mpp / 1e6)},
               {"tiles",
                {{"sides", result.sides},
                 {"read", record.read},
                 {"stored", record.stored},
                 {"resumed", record.resumed},
                 {"seconds", record.seconds}}},
               {"texts", Json::object()},
               {"thresholds", Json::object()},
               {"cautions", result.cautions},
               {"counts", tallies_to_json(result.tallies)},
               {"outlines", Json::array()},
               {"regions", regions::regions_to_json(result.regions, mpp)},
               {"unreadable_tiles", Json::array()},
               {"trace", Json::array()}};
  for (size_t index = 0; const std::string& text : result.texts) {
    json["texts"][text] = result.status(text);
    json["thresholds"][text] = result.thresholds[index++];
  }
  for (const Region& outline : result.outlines) {
    Json rings = Json::array();
    for (const std::vector<cv::Point2d>& ring : outline.rings) {
      Json& points = rings.emplace_back();
      for (const auto& [x, y] : ring) points.push_back({x, y});
    }
    json["outlines"].push_back({{"name", outline.text}, {"rings", rings}});
  }
  for (const auto& [tile, reason] : record.unreadable)
    json["unreadable_tiles"].push_back({{"box", box_to_json(slide::box_of(tile.window))}, {"reason", reason}});
  for (const auto& [tile, text, lead] : result.zooms) {
    json["trace"].push_back({{"tile", box_to_json(slide::box_of(tile.window))},
                             {"text", result.texts[text]},
                             {"lead", box_to_json(lead.box)},
                             {"score", lead.score}});
  }
  return json;
}

SearchResult search_from_json(const slide::Slide& slide, const Json& json) {
  SearchOptions options;
  OptionSet(options).assign_known(json.at("run").at("settings"));
  const slide::SlideScale scale = json.at("mpp").is_null() ? slide::SlideScale{0, "", slide::find_scale(slide, 0).guess}
                                                           : slide::SlideScale{json["mpp"], json.at("mpp_source")};
  const Json& tiles = json.at("tiles");
  const auto sides = tiles.at("sides").get<std::vector<int>>();
  const std::vector<Region> outlines = regions::SearchRecord::from_json(json).outlines;
  const slide::TissueMap tissue(slide, options.tissue.rules(slide, scale.or_guessed(), sides.at(sides.size() - 1)));
  SearchResult result{.scale = scale,
                      .sides = sides,
                      .tissue = outlines.empty() ? tissue : tissue.within(outlines),
                      .outlines = outlines,
                      .cautions = json.at("cautions"),
                      .regions = regions::regions_from_json(json),
                      .tallies = tallies_from_json(json.value("model_counts", json.at("counts"))),
                      .hot_spot_mm2 = options.hot_spot_mm2,
                      .scores_whole_tiles = json.value("scores", "boxes") == "tiles"};
  for (const char* kind : {"read", "stored", "resumed"}) result.tile_count += tiles.at(kind).get<size_t>();
  for (const auto& [text, threshold] : json.at("thresholds").items()) {
    result.texts.push_back(text);
    result.thresholds.push_back(threshold);
  }
  for (Tally& tally : result.tallies) tally.threshold = json["thresholds"].at(tally.text);
  for (const Json& tile : json.at("unreadable_tiles"))
    result.record.unreadable.push_back({tile_from_json(tile.at("box")), tile.at("reason")});
  for (const Json& zoom : json.at("trace")) {
    const auto text =
        static_cast<size_t>(std::ranges::find(result.texts, zoom.at("text").get<std::string>()) - result.texts.begin());
    if (text < result.texts.size())
      result.zooms.push_back(
          {tile_from_json(zoom.at("tile")), text, {parse_box(zoom.at("lead"), "lead"), zoom.at("score")}});
  }
  return result;
}

}  // namespace pathvg::search
