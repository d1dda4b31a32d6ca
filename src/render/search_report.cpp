#include "pathvg/render/search_report.h"

#include <fmt/ranges.h>
#include <opencv2/imgproc.hpp>

#include <ranges>

#include "pathvg/core/error.h"
#include "pathvg/core/geometry.h"
#include "pathvg/core/log.h"
#include "pathvg/render/drawing.h"
#include "pictures.h"

namespace pathvg::render {
namespace {

constexpr int map_side = 1400;
constexpr int crops_kept = 24;
constexpr int regions_drawn = 1000;

image::Image outlined_tissue(const slide::TissueMap& tissue) {
  image::Image image = shrunk(tissue.overview(), map_side).clone();
  cv::Mat1b mask;
  cv::resize(tissue.mask(), mask, image.size(), 0, 0, cv::INTER_AREA);
  std::vector<std::vector<cv::Point>> contours;
  cv::findContours(mask > 127, contours, cv::RETR_LIST, cv::CHAIN_APPROX_SIMPLE);
  cv::drawContours(image, contours, -1, {0, 114, 178}, 1 + std::max(image.cols, image.rows) / 500, cv::LINE_AA);
  return image;
}

/// Draws a heat map of the slide. Each box is an ellipse, and where they overlap, the highest confidence shows.
image::Image confidence_map(const search::SearchResult& result, const slide::Window& bounds) {
  std::vector<ScoredBox> boxes;
  for (const search::ScannedTile& scanned : result.tiles) {
    for (const auto& of_text : scanned.boxes) boxes.insert(boxes.end(), of_text.begin(), of_text.end());
  }
  std::ranges::sort(boxes, {}, &ScoredBox::score);
  const image::Image image = shrunk(result.tissue.overview(), map_side);
  cv::Mat1f heat = cv::Mat1f::zeros(image.size());
  for (const auto& [box, score] : boxes) {
    const Box on_map = scaled(shifted(box, -bounds.x, -bounds.y), 1.0 * image.cols / bounds.width);
    cv::ellipse(heat, cv::Point(cvRound((on_map.x1 + on_map.x2) / 2), cvRound((on_map.y1 + on_map.y2) / 2)),
                cv::Size(cvCeil(on_map.width() / 2) + 1, cvCeil(on_map.height() / 2) + 1), 0, 0, 360, score,
                cv::FILLED);
  }
  cv::GaussianBlur(heat, heat, {}, 1.5);
  return with_heat(image, heat);
}

Html region_marks(const search::SearchResult& result) {
  Html marks;
  for (const search::Zoom& zoom : result.zooms | std::views::take(regions_drawn))
    marks += box_mark(slide::box_of(zoom.tile.window), "#fff", 0.75);
  for (const auto& [tile, reason] : result.record.unreadable | std::views::take(regions_drawn))
    marks += box_mark(slide::box_of(tile.window), "#e53935", 1);
  for (const slide::Region& region : result.regions | std::views::take(regions_drawn))
    marks += box_mark(region.box, truth_colour, 1.5);
  return marks;
}

Html crop_card(const fs::path& folder, const slide::Slide& slide, const search::SearchResult& result, size_t rank) {
  const auto& [box, score, text] = result.regions[rank - 1];
  const int side = cvCeil(1.6 * std::max(box.width(), box.height()));
  const slide::Window window =
      slide::Window(cvRound((box.x1 + box.x2 - side) / 2), cvRound((box.y1 + box.y2 - side) / 2), side, side) &
      slide.bounds();
  const double factor = std::min(1.0, 1024.0 / side);
  const double mpp = result.scale.mpp;
  const std::string detail = fmt::format("confidence {:.2f}; at {}, {}; {:.0f} {} wide", score, box.x1, box.y1,
                                         box.width() * (mpp > 0 ? mpp : 1), mpp > 0 ? "µm" : "px");
  Html shown;
  try {
    const image::Image crop = slide.read(window, {cvCeil(window.width * factor), cvCeil(window.height * factor)});
    image::write_image(folder / fmt::format("region_{:02}.jpg", rank), crop);
    shown = picture(crop, 360, slide::box_of(window), box_mark(box, truth_colour));
  } catch (const InputError& error) {
    log_warning("region {} has no picture: {}", rank, error.what());
  }
  return card(shown, fmt::format("{}. {}", rank, text), detail);
}

Html crop_gallery(const fs::path& folder, const slide::Slide& slide, const search::SearchResult& result) {
  for (int rank = 1; rank <= crops_kept; ++rank) fs::remove(folder / fmt::format("region_{:02}.jpg", rank));
  Html cards;
  for (size_t rank = 1; rank <= std::min<size_t>(result.regions.size(), crops_kept); ++rank)
    cards += crop_card(folder, slide, result, rank);
  return gallery(cards);
}

Html answers_table(const search::SearchResult& result) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& text : result.texts) {
    const auto best = std::ranges::find(result.regions, text, &slide::Region::text);
    std::string status = result.status(text);
    std::ranges::replace(status, '_', ' ');
    rows.push_back({text, status, std::to_string(std::ranges::count(result.regions, text, &slide::Region::text)),
                    best == result.regions.end() ? "" : fmt::format("{:.2f}", best->score)});
  }
  Html answers = table({"Text", "Result", "Regions", "Best confidence"}, rows);
  if (const size_t lost = result.record.unreadable.size(); lost > 0)
    answers += html(R"(<p class="warning">Incomplete: {} tiles, red on the map, could not be read.</p>)", lost);
  return answers;
}

Html trace_table(const search::SearchResult& result) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [tile, text, lead] : result.zooms | std::views::take(20)) {
    rows.push_back({result.texts[text], fmt::format("{:.0f}, {:.0f}", lead.box.x1, lead.box.y1),
                    fmt::format("{:.2f}", lead.score), fmt::format("{}, {}", tile.window.x, tile.window.y)});
  }
  return table({"Text", "Lead at", "Confidence", "Tile at"}, rows);
}

}  // namespace

void write_search_pictures(const fs::path& folder, const slide::Slide& slide, const search::SearchResult& result) {
  const image::Image tissue = outlined_tissue(result.tissue);
  const image::Image heat = confidence_map(result, slide.bounds());
  image::write_image(folder / "tissue.jpg", tissue);
  image::write_image(folder / "heat.jpg", heat);
  const Box extent = slide::box_of(slide.bounds());
  Html body = section("Answer",
                      fmt::format("From {} tiles of {} pixels.", result.tiles.size(), fmt::join(result.sides, " and ")),
                      answers_table(result));
  body += section(
      "Map", "The tissue is outlined in blue, and the regions are green. On the heat map, brighter is more confident.",
      html(R"(<div class="charts"><figure>{}</figure><figure>{}</figure></div>)",
           picture(tissue, map_side, extent, region_marks(result)), picture(heat, map_side, extent, {})));
  const Html crops = crop_gallery(folder / "crops", slide, result);
  if (!result.regions.empty())
    body += section("Best regions", "regions.geojson has them all, for QuPath. Places are in level-0 pixels.", crops);
  if (!result.zooms.empty())
    body += section("Where it zoomed in, and why",
                    fmt::format("The first of {} tiles, white on the map, with the wide tile's box that led to each.",
                                result.zooms.size()),
                    trace_table(result));
  const double mpp = result.scale.mpp;
  write_page(folder / "report.html", slide.path().filename().string(),
             fmt::format("{} × {} pixels{}", slide.size().width, slide.size().height,
                         mpp > 0 ? fmt::format(" of {:.3g} µm (by {}); {:.2f} mm² of tissue", mpp, result.scale.source,
                                               result.tissue.area() * mpp * mpp / 1e6)
                                 : ""),
             body);
}

}  // namespace pathvg::render
