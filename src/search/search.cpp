#include "pathvg/search/search.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "pathvg/core/box_json.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"

namespace pathvg::search {
namespace {

constexpr int regions_format_version = 1;
/// A box with less of itself on tissue than this is dropped. Glands and vessels at the tissue's edge still pass.
constexpr double least_tissue_share = 0.4;

void scan_scales(const slide::Window& bounds, const SearchOptions& options, Scanner& scanner, SearchResult& result) {
  const auto tiles_of = [&](int side) { return slide::make_tile_grid(bounds, result.tissue, side, options.overlap); };
  std::vector<ScannedTile> guide;
  // With only one tile size, tiles of twice that size are scanned as a guide. Their boxes are not reported.
  if (options.coarse_to_fine && result.sides.size() == 1) guide = scanner.scan(tiles_of(2 * result.sides[0]));
  for (const int side : result.sides) {
    std::vector<slide::Tile> tiles = tiles_of(side);
    if (!guide.empty()) {
      const std::vector<Zoom> zooms = choose_zooms(guide, tiles, bounds);
      result.zooms.insert(result.zooms.end(), zooms.begin(), zooms.end());
      tiles.clear();
      for (const Zoom& zoom : zooms) tiles.push_back(zoom.tile);
    }
    std::ranges::move(scanner.scan(tiles), std::back_inserter(result.tiles));
    if (options.coarse_to_fine && guide.empty()) guide = result.tiles;
  }
}

/// One text's boxes that reach its threshold, best first. A whole tile is no object that its neighbour could see a part
/// of, so tile scores are not merged.
std::vector<ScoredBox> candidates_for(const SearchResult& result, size_t text, const slide::Window& bounds) {
  if (!result.scores_whole_tiles) return merge_tiles(result.tiles, text, result.thresholds[text], bounds);
  std::vector<ScoredBox> boxes;
  for (const ScannedTile& scanned : result.tiles) {
    std::ranges::copy_if(scanned.boxes[text], std::back_inserter(boxes),
                         [&](const ScoredBox& box) { return box.score >= result.thresholds[text]; });
  }
  std::ranges::stable_sort(boxes, std::greater(), &ScoredBox::score);
  return boxes;
}

std::vector<slide::Region> rank_regions(const SearchResult& result, const SearchOptions& options,
                                        const slide::Window& bounds, const slide::TissueMap& all_tissue) {
  const std::vector<slide::Outline>& outlines = result.outlines;
  std::vector<slide::Region> regions;
  for (size_t text = 0; text < result.texts.size(); ++text) {
    int kept = 0;
    for (const auto& [box, score] : candidates_for(result, text, bounds)) {
      const cv::Point2d centre = centre_of(box);
      const auto holds = [&](const slide::Outline& outline) { return outline.contains(centre); };
      const Box whole{std::round(box.x1), std::round(box.y1), std::round(box.x2), std::round(box.y2)};
      if (whole.area() == 0 || (!outlines.empty() && std::ranges::none_of(outlines, holds))) continue;
      if (all_tissue.share_of(whole) < least_tissue_share) continue;
      regions.push_back({whole, score, result.texts[text]});
      if (++kept == options.top_k) break;
    }
  }
  std::ranges::stable_sort(regions, std::greater(), &slide::Region::score);
  return regions;
}

}  // namespace

std::string SearchResult::status(const std::string& text) const {
  if (tiles.empty()) return "no_tissue";
  return std::ranges::any_of(regions, [&](const slide::Region& region) { return text.empty() || region.text == text; })
             ? "found"
             : "no_match";
}

SearchResult search_slide(const slide::Slide& slide, const Question& question, const SearchOptions& options,
                          Journal* journal, tiles::FeatureStore* store) {
  const slide::SlideScale scale = slide::find_scale(slide, options.scale.mpp);
  const std::vector<int> sides = slide::tile_sides(slide, scale, options.scale, question.fields_of_view);
  const std::vector<slide::Outline> outlines = options.tissue.read_region(slide);
  log_info("{}: {}x{}, {}; tiles of {} pixels", slide.path().string(), slide.size().width, slide.size().height,
           scale.mpp > 0 ? fmt::format("{:.4g} microns a pixel by {}", scale.mpp, scale.source) : "no scale",
           fmt::join(sides, " and "));
  if (const int canvas = question.encoder.collator.canvas(); sides.back() < 0.95 * canvas)
    log_warning("tiles of {} pixels are upsampled to the model's {}", sides.back(), canvas);

  if (outlines.empty()) slide::refuse_hopeless_grid(slide.bounds(), sides.back(), options.overlap);
  const slide::TissueMap all_tissue(slide, options.tissue.rules(slide, scale.mpp, sides.back()));
  SearchResult result{.scale = scale,
                      .sides = sides,
                      .tissue = outlines.empty() ? all_tissue : all_tissue.within(outlines),
                      .outlines = outlines,
                      .texts = question.texts,
                      .thresholds = question.thresholds,
                      .cautions = question.cautions,
                      .hot_spot_mm2 = options.hot_spot_mm2,
                      .scores_whole_tiles = question.scores_whole_tiles};
  Scanner scanner(slide, question, journal, store);
  scan_scales(slide.bounds(), options, scanner, result);
  result.record = scanner.record();
  if (result.tiles.empty() && !result.record.unreadable.empty()) refuse("{}", result.record.unreadable[0].reason);
  result.regions = rank_regions(result, options, slide.bounds(), all_tissue);
  result.tallies =
      count_regions(result.regions, result.texts, result.tissue, outlines, {scale.mpp, options.hot_spot_mm2});
  // Tiles are no objects, so they have neither a hot spot nor a number per mm², which would follow from the area.
  for (Tally& tally : result.tallies) {
    if (!question.scores_whole_tiles) break;
    tally.hot_spot.reset();
    tally.tissue_mm2.reset();
  }
  const auto is_cut_short = [&](const Tally& tally) { return std::cmp_equal(tally.count, options.top_k); };
  if (options.top_k > 0 && !question.scores_whole_tiles && std::ranges::any_of(result.tallies, is_cut_short))
    result.cautions.push_back(fmt::format("--top_k ends each count at {}", options.top_k));
  return result;
}

Json search_to_json(const slide::Slide& slide, const SearchResult& result) {
  const double mpp = result.scale.mpp;
  const auto if_scaled = [&](const Json& value) { return mpp > 0 ? value : Json(); };
  const ScanRecord& record = result.record;
  Json json = {{"version", regions_format_version},
               {"status", result.status()},
               {"complete", record.unreadable.empty()},
               {"scores", result.scores_whole_tiles ? "tiles" : "boxes"},
               {"slide", slide.path().string()},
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
               {"regions", Json::array()},
               {"unreadable_tiles", Json::array()},
               {"trace", Json::array()}};
  for (size_t index = 0; const std::string& text : result.texts) {
    json["texts"][text] = result.status(text);
    json["thresholds"][text] = result.thresholds[index++];
  }
  for (const slide::Outline& outline : result.outlines) {
    Json rings = Json::array();
    for (const std::vector<cv::Point2d>& ring : outline.rings) {
      Json& points = rings.emplace_back();
      for (const auto& [x, y] : ring) points.push_back({x, y});
    }
    json["outlines"].push_back({{"name", slide::text_of(outline)}, {"rings", rings}});
  }
  for (const auto& [box, score, text] : result.regions) {
    json["regions"].push_back({{"box", box_to_json(box)},
                               {"score", score},
                               {"text", text},
                               {"box_um", if_scaled(box_to_json(scaled(box, mpp)))}});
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

}  // namespace pathvg::search
