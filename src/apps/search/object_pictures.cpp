#include "apps/search/object_pictures.h"

#include <opencv2/imgproc.hpp>

#include "apps/search/count_cells.h"
#include "apps/search/slide_pictures.h"
#include "base/geometry/affine.h"
#include "base/geometry/geometry.h"
#include "base/image/marks.h"
#include "base/output/charts.h"
#include "base/output/drawing.h"
#include "base/output/pictures.h"

namespace pathvg::search {
namespace {

using objects::Object;
using SomeObjects = std::vector<const Object*>;

constexpr int object_map_side = 900;
constexpr size_t most_texts_pictured = 16;
constexpr size_t objects_in_gallery = 12;

image::Image outlines_picture(const image::Image& picture, const ListedObjects& listed) {
  const slide::Window& bounds = listed.slide.bounds;
  const double factor = 1.0 * picture.cols / bounds.width;
  const Affine to_picture{{factor, 0, -factor * bounds.x, 0, factor, -factor * bounds.y}};
  image::Image drawn = picture.clone();
  // Sentences come after the classes that they choose from, so the later text is drawn on top.
  for (size_t text = 0; text < listed.listing.sentences.size(); ++text) {
    const auto [red, green, blue] = text_colour(text);
    for (const Listing::Row& row : listed.listing.rows) {
      if (row.sentence != text) continue;
      const Object& object = listed.findings.objects[row.object];
      const bool is_dot = factor * longer_side(object.box) < 3 && (object.kind != Kind::point || factor < 0.5);
      image::draw_shape(drawn, warp(is_dot ? Shape{object.box} : object.shape(), to_picture),
                        cv::Scalar(red, green, blue));
    }
  }
  return with_legend(drawn, std::span(listed.listing.tallies).first(listed.listing.sentences.size()),
                     listed.slide.scale.mpp / factor);
}

/// The objects in each square of a grid of at most 200 a side, whose squares are at least 100 pixels wide.
cv::Mat1f count_in_squares(const SomeObjects& objects, const slide::Window& bounds) {
  const double side = std::max(100.0, std::max(bounds.width, bounds.height) / 200.0);
  cv::Mat1f counts = cv::Mat1f::zeros(cvCeil(bounds.height / side), cvCeil(bounds.width / side));
  for (const Object* object : objects) {
    const cv::Point2d place = object->centre - cv::Point2d(bounds.tl());
    ++counts(std::clamp(cvFloor(place.y / bounds.height * counts.rows), 0, counts.rows - 1),
             std::clamp(cvFloor(place.x / bounds.width * counts.cols), 0, counts.cols - 1));
  }
  cv::GaussianBlur(counts, counts, {}, 0.8);
  return counts;
}

Html histogram(const SomeObjects& objects, objects::Measure measure) {
  constexpr int bins = 30;
  std::vector<float> values;
  for (const Object* object : objects) {
    if (!std::isnan(object->measurements[measure])) values.push_back(object->measurements[measure]);
  }
  std::ranges::sort(values);
  if (values.size() < 10 || values.front() == values[values.size() * 99 / 100]) return {};
  const double width = (values[values.size() * 99 / 100] - values.front()) / bins;
  Series steps{"objects"};
  for (int bin = 0; bin < bins; ++bin) {
    const double low = values.front() + bin * width;
    const auto count =
        static_cast<double>(std::ranges::lower_bound(values, low + width) - std::ranges::lower_bound(values, low));
    steps.points.insert(steps.points.end(), {{low, count}, {low + width, count}});
  }
  const char* name = objects::measure_names[measure];
  return line_chart({fmt::format("{}: median {:.3g}", name, values[values.size() / 2]), name, {steps}});
}

class ObjectSections {
 public:
  ObjectSections(fs::path folder, const slide::Slide& slide, const ListedObjects& listed, image::Image map)
      : folder_(std::move(folder)), slide_(slide), listed_(listed), map_(std::move(map)) {}

  /// A field around an object of middling score, with every outline in it.
  [[nodiscard]] Html close_up() const {
    const auto& rows = listed_.listing.rows;
    if (rows.empty()) return {};
    const Object& middle = listed_.findings.objects[rows[rows.size() / 2].object];
    const Box field =
        square_within(slide::box_of(slide_.bounds()), middle.box, std::max(800.0, 8 * longer_side(middle.box)));
    Html marks;
    for (const Listing::Row& row : rows) {
      const Object& object = listed_.findings.objects[row.object];
      if (marks.markup.size() < 1'000'000 && object.corners.size() < 50'000 &&
          intersection(object.box, field).area() > 0)
        marks += shape_mark(object.shape(), css_colour(row.sentence), 1.2);
    }
    marks += scale_bar_mark(field, listed_.slide.scale.mpp, 0.025);
    return html(
        "<figure>{}<figcaption>A field at {:.0f}, {:.0f}. Check that the outlines and their colours are "
        "right.</figcaption></figure>",
        slide::window_picture(slide_, field, 1000, marks), field.x1, field.y1);
  }

  [[nodiscard]] Html of_text(size_t text) const {
    SomeObjects objects;
    for (const Listing::Row& row : listed_.listing.rows) {
      if (row.sentence == text) objects.push_back(&listed_.findings.objects[row.object]);
    }
    const Tally& tally = listed_.listing.tallies[text];
    Html contents = html(R"(<h2><span class="key" style="background:{}"></span>{} <small>{} listed</small></h2>)",
                         css_colour(text), tally.text, objects.size());
    if (objects.empty()) return contents;
    if (!tally.is_tissue)
      contents += html(R"(<div class="charts">{}{}{}{}</div>)", density_map(objects, text),
                       histogram(objects, objects::area_um2), histogram(objects, objects::hematoxylin),
                       histogram(objects, objects::dab));
    Html cards;
    for (size_t i = 0, shown = std::min(objects.size(), objects_in_gallery); i < shown; ++i)
      cards += object_card(*objects[(2 * i + 1) * objects.size() / (2 * shown)], css_colour(text));
    return html("{}<h3>An even sample, from the most confident to the least</h3>{}", contents, gallery(cards));
  }

 private:
  [[nodiscard]] Html density_map(const SomeObjects& objects, size_t text) const {
    const slide::Window& bounds = slide_.bounds();
    const cv::Mat1f counts = count_in_squares(objects, bounds);
    const double most = cv::norm(counts, cv::NORM_INF);
    cv::Mat1f heat;
    cv::resize(counts / most, heat, map_.size());
    const image::Image shown = with_heat(map_, heat);
    image::write_image(folder_ / fmt::format("heat_{}.jpg", text + 1), shown);
    const double square_mm2 = slide::box_of(bounds).area() / static_cast<double>(counts.total()) *
                              std::pow(listed_.slide.scale.mpp / 1000, 2);
    const HotSpot spot = listed_.listing.tallies[text].hot_spot.value_or(HotSpot());
    return html("<figure>{}<figcaption>Density{}.{}</figcaption></figure>",
                picture(shown, object_map_side, slide::box_of(bounds),
                        spot.count > 0 ? box_mark(spot.field, "#fff", 1) : Html()),
                square_mm2 > 0 ? fmt::format(", up to {:.0f} per mm² where brightest", most / square_mm2) : "",
                spot.count > 0 ? " The square is the hot spot." : "");
  }

  [[nodiscard]] Html object_card(const Object& object, const std::string& colour) const {
    const Box field =
        square_within(slide::box_of(slide_.bounds()), object.box, std::max(96.0, 1.5 * longer_side(object.box)));
    const float area = object.measurements[objects::area_um2];
    return card(
        slide::window_picture(slide_, field, 240,
                              shape_mark(object.corners.size() < 50'000 ? object.shape() : Shape{object.box}, colour)),
        fmt::format("Confidence {:.2f}", object.score),
        fmt::format("at {:.0f}, {:.0f}{}", object.centre.x, object.centre.y,
                    std::isnan(area) ? "" : fmt::format("; {:.0f} µm²", area)));
  }

  fs::path folder_;
  const slide::Slide& slide_;
  const ListedObjects& listed_;
  image::Image map_;
};

Html object_counts(const ListedObjects& listed, std::span<const std::string> cautions) {
  Cells rows{{"Text", "Where", "Of all objects (%)"}};
  rows[0].insert(rows[0].end(), count_header.begin(), count_header.end());
  for (const Tally& tally : listed.listing.tallies) {
    const char* whole = listed.slide.outlines.empty() ? "whole slide" : "all outlines";
    const std::optional<double> share = tally.object_share();
    rows.push_back(
        {tally.text, tally.outline.empty() ? whole : tally.outline, share ? fmt::format("{:.1f}", 100 * *share) : ""});
    std::ranges::move(count_cells(tally), std::back_inserter(rows.back()));
  }
  Html counts = html_table(rows);
  counts += reasons_for_no_count(listed.listing.tallies);
  for (const std::string& caution : cautions) counts += html(R"(<p class="warning">Caution: {}.</p>)", caution);
  return counts;
}

}  // namespace

void write_object_pictures(const fs::path& folder, const slide::Slide& slide, const ListedObjects& listed,
                           std::span<const std::string> cautions) {
  const image::Image large = slide_picture(slide, listed.slide.tissue);
  const image::Image map = shrunk(large, object_map_side);
  const image::Image tissue = outlined_tissue(map, listed.slide.tissue);
  image::write_image(folder / "overlay.jpg", outlines_picture(large, listed));
  image::write_image(folder / "tissue.jpg", tissue);
  const ObjectSections sections(folder, slide, listed, map);
  Html body = section(
      "Counts",
      fmt::format(
          "A density is over the tissue beside it, which for \"in Stroma\" is the stroma. The hot spot is the highest "
          "count in a square "
          "field of {:g} mm². regions.csv has every object's measurements, and regions.geojson its outline for QuPath.",
          listed.slide.hot_spot_mm2),
      object_counts(listed, cautions));
  body += html(
      R"(<div class="charts">{}<figure>{}<figcaption>The tissue that was searched, outlined in blue.</figcaption></figure></div>)",
      sections.close_up(), picture(tissue, object_map_side, slide::box_of(slide.bounds()), {}));
  for (size_t text = 0; text < std::min(listed.listing.sentences.size(), most_texts_pictured); ++text)
    body += sections.of_text(text);
  const slide::SlideScale& scale = listed.slide.scale;
  write_page(folder / "report.html", slide.path().filename().string(),
             fmt::format("{} × {} pixels{}", slide.size().width, slide.size().height,
                         scale.mpp > 0 ? fmt::format(" of {:.3g} µm (by {})", scale.mpp, scale.source) : ""),
             body);
}

}  // namespace pathvg::search
