#include "apps/ask/object_navigator.h"

#include <mutex>

#include "apps/search/object_search.h"
#include "base/core/fail.h"
#include "ml/device/runtime_scope.h"

namespace pathvg::ask {
namespace {

/// Enough to choose a few crops from, out of a million cells.
constexpr size_t most_proposed_objects = 2000;

class ObjectNavigator final : public Navigator {
 public:
  explicit ObjectNavigator(const NavigatorSettings& settings)
      : runtime_(device::choose_runtime(settings.runtime)),
        search_({&settings.model.checkpoint, 1}, {}, settings.search, runtime_) {}

  Proposals propose(const slide::ListedSlide& slide, const std::vector<std::string>& texts) override {
    const std::scoped_lock lock(mutex_);
    const Searched& searched = turn_to(slide);
    search::Listing listing;
    // For words that are no sentence of its own, it shows where all its classes are.
    if (!failure_of_item("", [&] { listing = search::list_objects(searched.findings, texts, searched.slide); }).empty())
      listing = search::list_objects(searched.findings, search_.texts(), searched.slide);
    Proposals proposals{.has_tissue = searched.slide.tissue.area() > 0,
                        .regions = boxes_in(listing, searched.findings)};
    if (!searched.slide.why_no_count.empty()) proposals.cautions.push_back(searched.slide.why_no_count);
    return proposals;
  }

  [[nodiscard]] bool can_count() const override { return true; }

  Count count(const slide::ListedSlide& slide, const std::string& text) override {
    const std::scoped_lock lock(mutex_);
    const Searched& searched = turn_to(slide);
    search::Listing listing;
    const bool is_known = failure_of_item("", [&] {
                            listing = search::list_objects(searched.findings, {&text, 1}, searched.slide);
                          }).empty();
    if (const std::string cause = is_known ? listing.tallies[0].why_no_count : "the detector was not taught this text";
        !cause.empty())
      return {fmt::format("No count of \"{}\" is known: {}.", text, cause), {}};
    const search::Tally& tally = listing.tallies[0];
    std::string sentence = fmt::format("A detector finds {} regions of \"{}\"", tally.count.value_or(0), text);
    if (const std::optional<double> density = tally.per_mm2())
      sentence += fmt::format(", or {:.0f} per square millimetre", *density);
    if (tally.tissue_share)
      sentence += fmt::format(". Their outlines cover {:.1f}% of the tissue", 100 * *tally.tissue_share);
    if (tally.validation)
      sentence += fmt::format(". In validation, its precision was {:.0f}% and its recall {:.0f}%",
                              100 * tally.validation->precision, 100 * tally.validation->recall);
    return {sentence + ".", boxes_in(listing, searched.findings)};
  }

  [[nodiscard]] std::vector<std::string> known_texts() const override { return search_.texts(); }

 private:
  struct Searched {
    fs::path path;
    search::ObjectSlide slide;
    objects::Findings findings;
  };

  /// The questions come slide by slide, so only the latest slide's objects are kept.
  const Searched& turn_to(const slide::ListedSlide& slide) {
    if (latest_ && latest_->path == slide.path) return *latest_;
    const device::RuntimeScope scope(runtime_);
    latest_.reset();
    std::ignore = search_.run(slide, {}, [&](const search::ListedObjects& listed) {
      latest_ = std::make_unique<Searched>(slide.path, listed.slide, listed.findings);
    });
    return *latest_;
  }

  static std::vector<ScoredBox> boxes_in(const search::Listing& listing, const objects::Findings& findings) {
    std::vector<ScoredBox> boxes;
    for (const search::Listing::Row& row :
         std::span(listing.rows).first(std::min(listing.rows.size(), most_proposed_objects)))
      boxes.push_back({findings.objects[row.object].box, findings.objects[row.object].score});
    return boxes;
  }

  device::Runtime runtime_;
  search::ObjectSearch search_;
  std::mutex mutex_;
  std::unique_ptr<Searched> latest_;
};

}  // namespace

std::unique_ptr<Navigator> object_navigator(const NavigatorSettings& settings) {
  return std::make_unique<ObjectNavigator>(settings);
}

}  // namespace pathvg::ask
