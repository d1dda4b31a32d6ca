#include "apps/search/object_listing.h"

#include <algorithm>
#include <numeric>

#include "base/core/fail.h"
#include "base/geometry/affine.h"
#include "base/geometry/patch.h"
#include "base/geometry/polygons.h"
#include "data/objects/selection.h"

namespace pathvg::search {
namespace {

using objects::Clause;
using objects::Object;
using objects::Sentence;

/// Measures unions and differences of areas, on a grid of the slide's own pixels or, for a large slide, of 16,384 a
/// side.
class AreaGrid {
 public:
  explicit AreaGrid(const slide::Window& bounds)
      : pitch_(std::max(1.0, std::max(bounds.width, bounds.height) / 16384.0)),
        to_grid_{{1 / pitch_, 0, -bounds.x / pitch_, 0, 1 / pitch_, -bounds.y / pitch_}},
        all_(0, 0, cvRound(bounds.width / pitch_), cvRound(bounds.height / pitch_)) {}

  /// `for_each` calls its argument with each shape.
  [[nodiscard]] Patch under(const std::function<void(const std::function<void(const Shape&)>&)>& for_each) const {
    std::vector<Run> runs;
    for_each([&](const Shape& shape) {
      std::ranges::copy(pixels_of(warp(shape, to_grid_), all_), std::back_inserter(runs));
    });
    return merged(std::move(runs));
  }

  /// The mask covers the whole slide.
  [[nodiscard]] Patch under(const cv::Mat1b& mask) const {
    const auto column = [&](int x) { return cvRound(1.0 * x * all_.width / mask.cols); };
    std::vector<Run> runs;
    for (int y = 0; y < all_.height; ++y) {
      for (const auto& [value, row] : patches_of(mask.row(cvFloor((y + 0.5) * mask.rows / all_.height)))) {
        for (const Run& run : row) runs.push_back({y, column(run.x1), column(run.x2)});
      }
    }
    return merged(std::move(runs));
  }

  /// In level-0 pixels.
  [[nodiscard]] double area(const Patch& patch) const { return area_of(patch) * pitch_ * pitch_; }

 private:
  double pitch_;
  Affine to_grid_;
  cv::Rect all_;
};

/// Counts in all that was searched, or in the outlines of one name.
class PartCounter {
 public:
  PartCounter(const objects::Findings& findings, objects::Selector& selector, const ObjectSlide& slide,
              std::string name)
      : findings_(findings),
        selector_(selector),
        slide_(slide),
        name_(std::move(name)),
        grid_(slide.bounds),
        tissue_(slide.tissue),
        objects_of_model_(1 + std::ranges::max(findings.classes, {}, &objects::ObjectClass::model).model) {
    std::ranges::copy_if(slide.outlines, std::back_inserter(outlines_),
                         [&](const Region& one) { return name_.empty() || one.text == name_; });
    if (!name_.empty()) tissue_ = tissue_.within(outlines_);
    const std::optional<UnitedAreas> part = name_.empty() ? std::nullopt : std::optional(UnitedAreas(outlines_));
    for (const Object& object : findings.objects) {
      is_inside_.push_back(!part || part->contains(object.centre));
      if (is_inside_.back() && object.kind != Kind::tissue)
        ++objects_of_model_[findings.classes[object.class_number].model];
    }
  }

  [[nodiscard]] Tally count(const Sentence& sentence, const std::vector<size_t>& kept) const {
    const objects::ObjectClass& subject =
        *std::ranges::find_if(findings_.classes, [&](const auto& one) { return one.is_called(sentence.subject); });
    Tally tally{.text = sentence.text,
                .outline = name_,
                .why_no_count = slide_.why_no_count,
                .is_of_objects = true,
                .is_tissue = subject.kind == Kind::tissue,
                .all_objects = objects_of_model_[subject.model]};
    std::vector<cv::Point2d> centres;
    double area = 0;
    for (const size_t number : kept) {
      if (!is_inside_[number]) continue;
      centres.push_back(findings_.objects[number].centre);
      area += findings_.objects[number].area;
      tally.accepted += findings_.objects[number].verdict == Verdict::accepted ? 1 : 0;
    }
    const auto [covered, ground] = tally.is_tissue ? tissue_areas(kept) : std::pair(area, ground_of(sentence));
    const double mpp = slide_.scale.mpp;
    tally.status = !centres.empty() || covered > 0 ? "found" : tissue_.area() > 0 ? "no_match" : "no_tissue";
    if (mpp > 0) tally.tissue_mm2 = ground * mpp * mpp / 1e6;
    if (!tally.why_no_count.empty()) return tally;
    tally.count = tally.model_count = centres.size();
    if (subject.validation) tally.threshold = subject.validation->value;
    if (subject.text == sentence.subject && sentence.clauses.empty()) tally.validation = subject.validation;
    if (subject.kind != Kind::point && ground > 0) tally.tissue_share = std::min(1.0, covered / ground);
    if (subject.kind != Kind::point && mpp > 0) tally.area_mm2 = covered * mpp * mpp / 1e6;
    if (!tally.is_tissue && tally.tissue_mm2 >= slide_.hot_spot_mm2)
      tally.hot_spot =
          centres.empty() ? HotSpot() : find_hot_spot(std::move(centres), 1000 * std::sqrt(slide_.hot_spot_mm2) / mpp);
    return tally;
  }

 private:
  /// Glass and ink are left out, since nothing is counted on them.
  [[nodiscard]] Patch searched_tissue() const {
    const Patch tissue = grid_.under(tissue_.touched());
    return outlines_.empty()
               ? tissue
               : common(tissue, grid_.under([&](const auto& visit) { std::ranges::for_each(outlines_, visit); }));
  }

  /// The area that a density is over: where "in" and "outside" allow an object to be.
  [[nodiscard]] double ground_of(const Sentence& sentence) const {
    std::optional<Patch> ground;
    for (const Clause& clause : sentence.clauses) {
      if (clause.test != Clause::Test::place) continue;
      if (!ground) ground = searched_tissue();
      const Patch other = grid_.under([&](const auto& visit) { selector_.for_each_shape(clause.other, visit); });
      ground = clause.is_reversed ? without(*ground, other) : common(*ground, other);
    }
    return ground ? grid_.area(*ground) : tissue_.area();
  }

  /// The area of the kept pieces, and that of all the tissue which the models found, so that the classes' shares add
  /// up.
  [[nodiscard]] std::pair<double, double> tissue_areas(const std::vector<size_t>& kept) const {
    const Patch own = grid_.under([&](const auto& visit) {
      for (const size_t number : kept) visit(findings_.objects[number].shape());
    });
    const Patch named = grid_.under([&](const auto& visit) { selector_.for_each_shape("", visit); });
    const Patch searched = searched_tissue();
    return {grid_.area(common(own, searched)), grid_.area(common(named, searched))};
  }

  const objects::Findings& findings_;
  objects::Selector& selector_;
  const ObjectSlide& slide_;
  std::string name_;
  AreaGrid grid_;
  slide::TissueMap tissue_;
  std::vector<Region> outlines_;
  std::vector<bool> is_inside_;
  std::vector<size_t> objects_of_model_;
};

}  // namespace

std::vector<Sentence> parse_sentences(std::span<const std::string> texts, std::span<const objects::ObjectClass> classes,
                                      std::span<const Region> outlines, const slide::SlideScale& scale) {
  std::vector<Sentence> sentences;
  for (const std::string& text : texts) {
    if (sentences.emplace_back(objects::parse_sentence(text, classes, outlines)).has_microns() && scale.mpp == 0)
      refuse(R"("{}" measures in microns, and the slide's scale is unknown, since {}; give it with --mpp)", text,
             scale.source);
  }
  return sentences;
}

Listing list_objects(const objects::Findings& findings, std::span<const std::string> texts, const ObjectSlide& slide) {
  Listing listing{parse_sentences(texts, findings.classes, slide.outlines, slide.scale)};
  objects::Selector selector(findings, slide.outlines, slide.scale.mpp);
  std::vector<std::vector<size_t>> kept;
  for (const Sentence& sentence : listing.sentences) kept.push_back(selector.select(sentence));
  std::set<std::string> parts{""};
  for (const Region& outline : slide.outlines) parts.insert(outline.text);
  for (const std::string& part : parts) {
    const PartCounter counter(findings, selector, slide, part);
    for (size_t sentence = 0; sentence < kept.size(); ++sentence)
      listing.tallies.push_back(counter.count(listing.sentences[sentence], kept[sentence]));
  }
  const bool has_tissue = std::ranges::count(findings.classes, Kind::tissue, &objects::ObjectClass::kind) > 0;
  for (uint32_t sentence = 0; sentence < kept.size(); ++sentence) {
    for (const size_t number : kept[sentence])
      listing.rows.push_back(
          {static_cast<uint32_t>(number), sentence, has_tissue ? selector.parent_of(number) : std::nullopt});
  }
  std::ranges::stable_sort(listing.rows, std::greater(),
                           [&](const Listing::Row& row) { return findings.objects[row.object].score; });
  std::vector<int> listed(kept.size());
  if (slide.top_k > 0)
    std::erase_if(listing.rows, [&](const Listing::Row& row) { return ++listed[row.sentence] > slide.top_k; });
  return listing;
}

}  // namespace pathvg::search
