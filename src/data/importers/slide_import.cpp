#include <algorithm>
#include <map>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/median.h"
#include "base/core/progress.h"
#include "base/core/strings.h"
#include "base/geometry/geometry.h"
#include "data/importers/dividing.h"
#include "data/importers/imported_reviews.h"
#include "data/importers/importing.h"
#include "data/importers/set_slides.h"
#include "data/labels/cutting.h"
#include "data/labels/review.h"
#include "data/slide/for_each_slide.h"
#include "data/slide/scale.h"
#include "data/splits/independence.h"
#include "data/splits/tile_names.h"

namespace pathvg::datasets {
namespace {

struct PlannedSlide {
  fs::path path;
  std::string name;
  SlideCuts cuts;
};

/// A later round cuts its tiles like the set's images: as many pixels wide, and at the same scale.
CuttingOptions cutting_like(std::span<const Annotation> earlier, const fs::path& folder, CuttingOptions options) {
  const bool has_tiles =
      std::ranges::any_of(earlier, [](const Annotation& row) { return tile_place(row).has_value(); });
  double finest = HUGE_VAL;
  int widest = 0;
  for (const Annotation& row : earlier) {
    if (has_tiles && !tile_place(row)) continue;
    if (row.mpp > 0) finest = std::min(finest, row.mpp);
    Size size = row.size;
    if (size == Size{} && widest == 0)
      failure_of_item(row.image, [&] { size = image::probe_image(folder / row.image); });
    widest = std::max({widest, size.width, size.height});
  }
  if (widest == 0) return options;
  options.tile_size = widest;
  if (has_tiles || finest < HUGE_VAL) options.magnification = finest == HUGE_VAL ? 0 : slide::mpp_at(1) / finest;
  log_info("cutting tiles of {} pixels at the set's own scale", widest);
  return options;
}

/// A viewing's regions are whole screens, far larger than a usual tile. So unless the user has chosen a magnification,
/// a tile is made to show a few of them across, with the surroundings from which they stand out.
CuttingOptions cutting_for_viewings(const std::vector<Review>& reviews, CuttingOptions options) {
  constexpr double regions_across_a_tile = 3;
  std::vector<double> microns;
  double finest = HUGE_VAL;
  for (const Review& review : reviews) {
    const double mpp = options.mpp > 0 ? options.mpp : review.folder().mpp;
    for (const Region& proposal : review.proposals()) {
      if (!review.folder().is_viewing || review.folder().action_of(proposal).inside) continue;
      microns.push_back(longer_side(proposal.box) * mpp);
      finest = std::min(finest, mpp);
    }
  }
  if (microns.empty() || options.magnification > 0) return options;
  options.magnification =
      slide::mpp_at(1) / std::max(finest, regions_across_a_tile * median_of(microns) / options.tile_size);
  return options;
}

void write_tiles(const PlannedSlide& planned, const std::set<std::string>& used, const fs::path& folder) {
  const slide::Slide slide(planned.path);
  Progress progress({planned.path.filename(), "tiles", std::ssize(planned.cuts.tiles())});
  for (int64_t done = 0; const auto& [image, tile] : planned.cuts.tiles()) {
    if (tile.is_new && used.contains(image)) image::write_image(folder / image, slide.read(tile.window, tile.size));
    progress.update(++done);
  }
}

LabelSources label_sources(const ImportOptions& options, const std::string& label, Phrases& phrases,
                           const Review* review) {
  return {.annotations = review != nullptr && !options.review.empty() ? review->folder().folder : options.annotations,
          .found = options.found,
          .label = label,
          .reviewed = options.reviewed,
          .box_size = options.box_size,
          .text = options.text,
          .is_tissue = std::bind_front(&ImportOptions::is_tissue, &options),
          .phrases = &phrases,
          .review = review,
          .is_attention = !options.viewing.empty()};
}

/// Plans the tiles of annotated and normal slides, and gathers their rows.
class SlideImport {
 public:
  SlideImport(const ImportOptions& options, const std::vector<Review>& reviews, std::span<const Annotation> earlier)
      : options_(options),
        cutting_(cutting_like(earlier, options.output_dir, cutting_for_viewings(reviews, options.cutting))),
        set_(options.output_dir, earlier) {
    for (const Annotation& row : earlier) note_text(row);
  }

  void add_annotated(slide::ListedSlide listed, const LabelSources& sources) {
    if (sources.review != nullptr && listed.mpp == 0 && options_.cutting.mpp == 0)
      listed.mpp = sources.review->folder().mpp;
    const slide::Slide slide(listed.path);
    const SlideIdentity identity = set_.identify(listed);
    const std::span<const Annotation> earlier = set_.rows_of(identity.name);
    SlideCuts cuts = cuts_of(slide, listed, identity);
    SlideLabels labels{cuts.take_over(earlier)};
    if (!read_slide_labels(slide, listed, sources, labels)) return;
    for (const Annotation& target : labels.targets) note_text(target);
    cuts.cut_around(labels);
    // Tissue that nobody stopped at is as much of the lesson as the places that were looked at.
    if (sources.is_attention && earlier.empty() && !labels.targets.empty())
      cuts.cut_normal_tissue(slide, {labels.targets[0].expressions[0]},
                             std::min<size_t>(options_.normal_tiles, labels.targets.size()), labels.targets);
    std::ranges::move(labels.bad_rows, std::back_inserter(all_.bad_rows));
    plan(listed, identity, std::move(cuts), labels);
  }

  /// The annotated slides must have been added, since they give the texts.
  void add_normal(const slide::ListedSlide& listed) {
    const slide::Slide slide(listed.path);
    const SlideIdentity identity = set_.identify(listed);
    SlideCuts cuts = cuts_of(slide, listed, identity);
    if (texts_.empty())
      refuse("--normal needs annotations that name what is absent; give --slide too, or --add to a set");
    if (!names_classes(texts_, targets_))
      refuse("--normal needs texts that name classes, and these each describe one region");
    if (!cuts.take_over(set_.rows_of(identity.name)).empty())
      refuse("{}: is given as normal, but has targets in the set", listed.path.string());
    cuts.cut_normal_tissue(slide, texts_, options_.normal_tiles);
    plan(listed, identity, std::move(cuts), {});
  }

  /// Notes a slide that could not be read. Without annotations it would have been left out anyway.
  void add_failed(const std::string& why, bool is_annotated) {
    if (is_annotated) {
      all_.bad_rows.push_back(why);
    } else {
      log_warning("{}; it has no annotations either, and is left out", why);
    }
  }

  Split finish(const std::string& source, const fs::path& tile_folder) {
    all_.source = source;
    refuse_or_skip_bad_rows(all_, options_.skip_invalid);
    group_by_pattern(all_, options_.group_pattern,
                     [](const Annotation& row) { return tile_place(row).value_or(TilePlace()).slide; });
    group_by_known_names(all_);
    // Slides that all lie in one folder called train or test have not been divided by anyone.
    const auto is_like_first = [&](const Annotation& row) { return row.split == all_.rows[0].split; };
    settle_own_splits(all_, options_.own_splits && (names_splits_ || !std::ranges::all_of(all_.rows, is_like_first)));
    const bool is_exhaustive = names_classes(texts_, targets_);
    std::set<std::string> used;
    for (Annotation& row : all_.rows) {
      row.exhaustive = row.exhaustive && is_exhaustive;
      used.insert(row.image);
    }
    for (const PlannedSlide& planned : planned_) write_tiles(planned, used, tile_folder);
    return std::move(all_);
  }

 private:
  SlideCuts cuts_of(const slide::Slide& slide, const slide::ListedSlide& listed, const SlideIdentity& identity) {
    CuttingOptions cutting = cutting_;
    if (listed.mpp > 0) cutting.mpp = listed.mpp;
    if (std::ranges::count(planned_, identity.name, &PlannedSlide::name) > 0)
      refuse("{}: is a copy of another of these slides, {}; give only one", listed.path.string(), identity.name);
    return {slide, identity.name, cutting, options_.seed + ++slides_ * 65'537};
  }

  void plan(const slide::ListedSlide& listed, const SlideIdentity& identity, SlideCuts cuts,
            const SlideLabels& labels) {
    for (Annotation& row : cuts.rows(labels)) {
      row.group = identity.group;
      row.slide_digest = identity.digest;
      row.split = identity.split;
      all_.rows.push_back(std::move(row));
    }
    names_splits_ |= !listed.column(split_columns).empty();
    planned_.push_back({listed.path, identity.name, std::move(cuts)});
  }

  void note_text(const Annotation& row) {
    if (!row.has_box()) return;
    texts_.insert(row.expressions[0]);
    ++targets_;
  }

  const ImportOptions& options_;
  CuttingOptions cutting_;
  SetSlides set_;
  bool names_splits_ = false;  // Whether a manifest does.
  std::set<std::string> texts_;
  size_t targets_ = 0;
  uint64_t slides_ = 0;
  std::vector<PlannedSlide> planned_;
  Split all_;
};

}  // namespace

Split import_slides(const ImportOptions& options, const fs::path& tile_folder, std::span<const Annotation> earlier) {
  const std::string label = options.text_key.empty() ? "auto" : ascii_lower(options.text_key);
  if (std::ranges::count(split("auto name description class", ' '), label) == 0)
    refuse("for slides, --text_key is name, description or class");
  // Both kinds are listed together, so that their names differ. A normal slide may lie among the annotated ones.
  std::vector<fs::path> sources(options.normal.begin(), options.normal.end());
  const size_t normal_count = slide::list_slides(sources).size();
  sources.insert(sources.end(), options.slide.begin(), options.slide.end());
  const auto [reviews, slides_with_proposals] = open_reviews(options);
  // Slides without a decision are listed too, so that a slide's name does not change as the review goes on.
  sources.insert(sources.end(), slides_with_proposals.begin(), slides_with_proposals.end());
  const std::vector<slide::ListedSlide> slides = slide::list_slides(sources);
  if (slides.size() - normal_count > 1 && fs::is_regular_file(options.annotations))
    refuse("for a folder of slides, --annotations must be a folder too");

  Phrases phrases(options.phrases);
  SlideImport import(options, reviews, earlier);
  if (std::ranges::any_of(slides, [](const slide::ListedSlide& slide) { return !slide.region.empty(); }))
    log_warning("a manifest's column region has no effect on import; --annotations says where the annotations are");
  std::vector<std::string> left_out;
  const auto labels_of_slide = [&](const slide::ListedSlide& slide) {
    const auto review = std::ranges::find(reviews, slide.path, [](const Review& one) { return one.folder().slide; });
    return label_sources(options, label, phrases, review == reviews.end() ? nullptr : &*review);
  };
  const auto annotated = std::span(slides).subspan(normal_count);
  const auto outcomes = slide::for_each_slide(annotated, [&](const slide::ListedSlide& slide) {
    const LabelSources labels = labels_of_slide(slide);
    const bool is_left_out = labels.review == nullptr && (!options.review.empty() || !options.viewing.empty());
    is_left_out ? left_out.push_back(slide.path) : import.add_annotated(slide, labels);
    return is_left_out;
  });
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i].failure.empty()) continue;
    if (slides.size() == 1) refuse("{}", outcomes[i].failure);
    import.add_failed(outcomes[i].failure, has_slide_labels(annotated[i], labels_of_slide(annotated[i])));
  }
  if (!left_out.empty())
    log_warning("left out {} slides without a {}:{}", left_out.size(), options.review.empty() ? "viewing" : "decision",
                list_some(left_out));
  for (const slide::ListedSlide& slide : std::span(slides).first(normal_count)) import.add_normal(slide);
  phrases.warn_of_unused();
  return import.finish(sources.back(), tile_folder);
}

}  // namespace pathvg::datasets
