#include "apps/search/search.h"

#include <fmt/ranges.h>

#include <map>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/geometry/geometry.h"
#include "data/regions/geojson.h"

namespace pathvg::search {
namespace {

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

bool lies_in_part(const Box& box, const Box& part, const slide::Window& bounds) {
  return Shape{part}.contains(
      {(centre_of(box).x - bounds.x) / bounds.width, (centre_of(box).y - bounds.y) / bounds.height});
}

/// Best first, and in whole pixels.
std::vector<Region> rank_regions(const SearchResult& result, const Question& question, const slide::Window& bounds,
                                 const slide::TissueMap& all_tissue) {
  std::vector<std::vector<ScoredBox>> boxes;
  for (size_t text = 0; text < question.thresholds.size(); ++text)
    boxes.push_back(candidates_for(result, text, bounds));
  if (question.settle_classes) question.settle_classes(boxes);
  std::vector<Region> regions;
  for (size_t text = 0; text < result.texts.size(); ++text) {
    for (const auto& [box, score] : boxes[text]) {
      const Box whole{std::round(box.x1), std::round(box.y1), std::round(box.x2), std::round(box.y2)};
      const auto holds = [&](const Region& outline) { return outline.contains(centre_of(whole)); };
      if (whole.area() == 0 || (!result.outlines.empty() && std::ranges::none_of(result.outlines, holds))) continue;
      if (all_tissue.share_of(whole) >= least_tissue_share && lies_in_part(whole, question.parts[text], bounds))
        regions.push_back(
            {{whole}, result.texts[text], score, regions::id_for(whole, result.texts[text], bounds.tl()), Origin::hit});
    }
  }
  std::ranges::stable_sort(regions, std::greater(), &Region::score);
  return regions;
}

/// The question's blank tallies, with the reasons against a count that only this slide's search could show.
std::vector<Tally> blank_tallies(const Question& question, const SearchOptions& options, const ScanRecord& record) {
  const slide::ScaleOptions& scale = options.scale;
  std::string cause;
  if (question.fields_of_view.empty() && scale.field_of_view.empty() && scale.magnification.empty() &&
      scale.tile_size.empty())
    cause = "the scale of the training images is unknown; give their width as --field_of_view or --tile_size";
  if (!record.unreadable.empty()) cause = "some tiles could not be read";
  std::vector<Tally> tallies = question.blank_tallies;
  for (Tally& tally : tallies) {
    if (!tally.why_no_count.empty() || cause.empty()) continue;
    tally.why_no_count = cause;
    tally.validation.reset();
  }
  return tallies;
}

void keep_best(std::vector<Region>& regions, int most_of_a_text) {
  std::map<std::string, int> seen;
  std::erase_if(regions, [&](const Region& region) { return ++seen[region.text] > most_of_a_text; });
}

}  // namespace

std::string SearchResult::status(const std::string& text) const {
  if (tile_count == 0) return "no_tissue";
  return std::ranges::any_of(regions, [&](const Region& region) { return text.empty() || region.text == text; })
             ? "found"
             : "no_match";
}

SearchResult search_slide(const slide::Slide& slide, const Question& question, const SearchOptions& options,
                          Journal* journal, tiles::FeatureStore* store) {
  const slide::SlideScale scale = slide::find_scale(slide, options.scale.mpp);
  const std::vector<int> sides = slide::tile_sides(slide, scale, options.scale, question.fields_of_view);
  const std::vector<Region> outlines = options.tissue.read_region(slide);
  log_info("{}: {}x{}, {}; tiles of {} pixels", slide.path().string(), slide.size().width, slide.size().height,
           scale.mpp > 0 ? fmt::format("{:.4g} microns a pixel by {}", scale.mpp, scale.source)
                         : "no scale, and so no areas, since " + scale.source,
           fmt::join(sides, " and "));
  if (const int canvas = question.encoder.collator.canvas(); sides.back() < 0.95 * canvas)
    log_warning("tiles of {} pixels are upsampled to the model's {}", sides.back(), canvas);

  if (outlines.empty()) slide::refuse_hopeless_grid(slide.bounds(), sides.back(), options.overlap);
  const slide::TissueMap all_tissue(slide, options.tissue.rules(slide, scale.or_guessed(), sides.back()));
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
  result.tile_count = result.tiles.size();
  result.regions = rank_regions(result, question, slide.bounds(), all_tissue);
  for (ScannedTile& scanned : result.tiles) scanned.boxes.resize(result.texts.size());
  result.tallies = count_regions(result.regions, blank_tallies(question, options, result.record), result.tissue,
                                 outlines, {scale.mpp, options.hot_spot_mm2});
  if (options.top_k > 0) keep_best(result.regions, options.top_k);
  return result;
}

}  // namespace pathvg::search
