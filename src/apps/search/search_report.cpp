#include "apps/search/search_report.h"

#include <fmt/ranges.h>

#include <ranges>

#include "apps/search/count_cells.h"
#include "apps/search/slide_pictures.h"
#include "base/core/log.h"
#include "base/output/drawing.h"
#include "base/output/pictures.h"
#include "pathvg/core/error.h"

namespace pathvg::search {
namespace {

constexpr int map_side = 1400;
constexpr size_t best_crops = 12;
constexpr size_t doubtful_crops = 6;
/// This many of the best regions of all get a file in crops/, whichever text they are of.
constexpr size_t crops_always_kept = 24;
constexpr double widest_crop = 4096;
constexpr int regions_drawn = 5000;

/// The page's words for what was found, which must not make a tile's score sound like a confidence.
struct ReportWords {
  const char* regions;
  const char* score;
  const char* best;
  const char* worst;
  const char* heat;
};

constexpr ReportWords words_for_boxes{.regions = "regions",
                                      .score = "confidence",
                                      .best = "The most confident",
                                      .worst = "The least confident that were counted",
                                      .heat = "Brighter is more confident. Boxes below the threshold show too."};
constexpr ReportWords words_for_tiles{.regions = "tiles",
                                      .score = "tile score",
                                      .best = "The tiles most like the text",
                                      .worst = "The last that were kept",
                                      .heat = "All tiles, from this slide's lowest score (dark) to its highest."};

Html scan_marks(const SearchResult& result) {
  Html marks;
  for (const Zoom& zoom : result.zooms | std::views::take(regions_drawn))
    marks += box_mark(slide::box_of(zoom.tile.window), "#fff", 0.75);
  for (const auto& [tile, reason] : result.record.unreadable | std::views::take(regions_drawn))
    marks += box_mark(slide::box_of(tile.window), "#e53935", 1);
  return marks;
}

Html answers_table(const SearchResult& result) {
  std::vector<std::string> header{"Text", "Where", "Threshold"};
  header.insert(header.end(), count_header.begin(), count_header.end());
  Cells rows{header};
  for (const Tally& tally : result.tallies) {
    const char* whole = result.outlines.empty() ? "whole slide" : "all outlines";
    rows.push_back({tally.text, tally.outline.empty() ? whole : tally.outline, fmt::format("{:.2f}", tally.threshold)});
    std::ranges::move(count_cells(tally), std::back_inserter(rows.back()));
  }
  Html answers = result.scores_whole_tiles ? Html() : html_table(rows);
  answers += reasons_for_no_count(result.tallies);
  if (result.tile_count == 0)
    answers += html(R"(<p class="warning">No tissue was found, so nothing was searched.</p>)");
  if (const size_t lost = result.record.unreadable.size(); lost > 0)
    answers += html(R"(<p class="warning">Incomplete: {} tiles, red on the tissue map, could not be read.</p>)", lost);
  for (const std::string& caution : result.cautions) answers += html(R"(<p class="warning">Caution: {}.</p>)", caution);
  return answers;
}

Html trace_table(const SearchResult& result) {
  Cells rows{{"Text", "Lead at", "Confidence", "Tile at"}};
  for (const auto& [tile, text, lead] : result.zooms | std::views::take(20)) {
    rows.push_back({result.texts[text], fmt::format("{:.0f}, {:.0f}", lead.box.x1, lead.box.y1),
                    fmt::format("{:.2f}", lead.score), fmt::format("{}, {}", tile.window.x, tile.window.y)});
  }
  return html_table(rows);
}

/// The heat map of one text or of all. It is the model's own, so a review leaves it as it is.
image::Image write_heat_map(const fs::path& folder, const image::Image& map, const SearchResult& result,
                            const slide::Window& bounds, std::optional<size_t> text) {
  const std::string name = text ? fmt::format("heat_{}.jpg", *text + 1) : "heat.jpg";
  if (result.heat_maps.empty()) {
    image::Image heat = confidence_map(map, result, bounds, text);
    image::write_image(folder / name, heat);
    return heat;
  }
  if (!fs::exists(result.heat_maps / name)) return map;
  fs::copy_file(result.heat_maps / name, folder / name);
  return image::read_image(folder / name);
}

/// The parts of one slide's report that show a text's regions. It writes their pictures as it goes.
class TextSections {
 public:
  TextSections(fs::path folder, const slide::Slide& slide, const SearchResult& result, image::Image map)
      : folder_(std::move(folder)), slide_(slide), result_(result), map_(std::move(map)) {}

  [[nodiscard]] Html of_text(size_t text) const {
    std::vector<size_t> ranks;
    for (size_t rank = 1; rank <= result_.regions.size(); ++rank) {
      if (result_.regions[rank - 1].text == result_.texts[text]) ranks.push_back(rank);
    }
    Html best;
    Html doubtful;
    for (size_t index = 0; index < ranks.size(); ++index) {
      const bool is_best = index < best_crops;
      const bool is_doubtful = !is_best && index + doubtful_crops >= ranks.size();
      if (!is_best && !is_doubtful && ranks[index] > crops_always_kept) continue;
      const Html shown = crop_card(ranks[index], css_colour(text));
      if (is_best || is_doubtful) (is_best ? best : doubtful) += shown;
    }
    Html contents = html(R"(<h2><span class="key" style="background:{}"></span>{} <small>{} {} listed</small></h2>{})",
                         css_colour(text), result_.texts[text], ranks.size(), words().regions, maps(text, ranks));
    if (!best.markup.empty()) contents += html("<h3>{}</h3>{}", words().best, gallery(best));
    if (!doubtful.markup.empty()) contents += html("<h3>{}</h3>{}", words().worst, gallery(doubtful));
    return contents;
  }

 private:
  [[nodiscard]] const ReportWords& words() const {
    return result_.scores_whole_tiles ? words_for_tiles : words_for_boxes;
  }

  [[nodiscard]] Html maps(size_t text, const std::vector<size_t>& ranks) const {
    const Box extent = slide::box_of(slide_.bounds());
    const image::Image heat = write_heat_map(folder_, map_, result_, slide_.bounds(), text);
    Html marks;
    for (const size_t rank : ranks | std::views::take(regions_drawn))
      marks += box_mark(result_.regions[rank - 1].box, css_colour(text), 1.5);
    const HotSpot spot = result_.tallies[text].hot_spot.value_or(HotSpot());
    if (spot.count > 0)
      marks += html(R"(<g stroke-dasharray="6 4">{}</g>)", box_mark(intersection(spot.field, extent), "#000", 0.5));
    marks += scale_bar_mark(extent, result_.scale.mpp, 0.025);
    return html(R"(<div class="charts"><figure>{}<figcaption>The regions{}.{}</figcaption></figure>)"
                "<figure>{}<figcaption>{}</figcaption></figure></div>",
                picture(map_, map_side, extent, marks),
                std::cmp_greater(ranks.size(), regions_drawn) ? fmt::format(" (the best {})", regions_drawn) : "",
                spot.count > 0 ? " The dashed field is the hot spot." : "", picture(heat, map_side, extent, {}),
                words().heat);
  }

  /// The file in crops/ has the slide's own pixels and no marks. The card has the box and a scale bar.
  [[nodiscard]] Html crop_card(size_t rank, const std::string& colour) const {
    const Box& box = result_.regions[rank - 1].box;
    const int side = cvCeil(1.6 * std::max(box.width(), box.height()));
    const slide::Window window =
        slide::Window(cvRound((box.x1 + box.x2 - side) / 2), cvRound((box.y1 + box.y2 - side) / 2), side, side) &
        slide_.bounds();
    const double factor = std::min(1.0, widest_crop / side);
    const double mpp = result_.scale.mpp;
    Html shown;
    try {
      const image::Image crop = slide_.read(window, {cvCeil(window.width * factor), cvCeil(window.height * factor)});
      image::write_image(folder_ / fmt::format("crops/region_{:02}.jpg", rank), crop);
      Html marks = box_mark(box, colour);
      marks += scale_bar_mark(slide::box_of(window), mpp, 0.06);
      shown = picture(crop, 360, slide::box_of(window), marks);
    } catch (const InputError& error) {
      log_warning("region {} has no picture: {}", rank, error.what());
    }
    return card(shown, fmt::format("Region {}, {} {:.2f}", rank, words().score, result_.regions[rank - 1].score),
                fmt::format("at {}, {}; {:.0f} {} wide", box.x1, box.y1, box.width() * (mpp > 0 ? mpp : 1),
                            mpp > 0 ? "µm" : "px"));
  }

  fs::path folder_;
  const slide::Slide& slide_;
  const SearchResult& result_;
  image::Image map_;
};

}  // namespace

void write_search_pictures(const fs::path& folder, const slide::Slide& slide, const SearchResult& result) {
  const image::Image large = slide_picture(slide, result.tissue);
  const image::Image map = shrunk(large, map_side);
  const image::Image tissue = outlined_tissue(map, result.tissue);
  image::write_image(folder / "overlay.jpg", overlay_picture(large, result, slide.bounds()));
  image::write_image(folder / "tissue.jpg", tissue);
  write_heat_map(folder, map, result, slide.bounds(), std::nullopt);

  const std::string places = "regions.geojson has every region, for QuPath. Places are in level-0 pixels.";
  Html body =
      result.scores_whole_tiles
          ? section("Tile scores", places, answers_table(result))
          : section(
                "Counts",
                fmt::format(
                    "The hot spot is the highest count in a square field of {:g} mm², if there is that much tissue. {}",
                    result.hot_spot_mm2, places),
                answers_table(result));
  const TextSections sections(folder, slide, result, map);
  for (size_t text = 0; text < result.texts.size(); ++text) body += sections.of_text(text);
  body += section("What was searched",
                  fmt::format("The tissue is outlined in blue. It took {} tiles of {} pixels.", result.tile_count,
                              fmt::join(result.sides, " and ")),
                  html(R"(<div class="charts"><figure>{}</figure></div>)",
                       picture(tissue, map_side, slide::box_of(slide.bounds()), scan_marks(result))));
  if (!result.zooms.empty())
    body += section("Where it zoomed in, and why",
                    fmt::format("The first of {} tiles, white on the map, with the wide tile's box that led to each.",
                                result.zooms.size()),
                    trace_table(result));
  const double mpp = result.scale.mpp;
  write_page(folder / "report.html", slide.path().filename().string(),
             fmt::format("{} × {} pixels{}", slide.size().width, slide.size().height,
                         mpp > 0 ? fmt::format(" of {:.3g} µm (by {}); {:.2f} mm² of tissue", mpp, result.scale.source,
                                               result.tallies[0].tissue_mm2.value_or(0))
                                 : ""),
             body);
}

}  // namespace pathvg::search
