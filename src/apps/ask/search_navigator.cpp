#include "apps/ask/search_navigator.h"

#include <fmt/ranges.h>

#include "apps/ask/object_navigator.h"
#include "apps/search/search_model.h"
#include "apps/search/slide_job.h"
#include "base/core/fail.h"
#include "grounding/outlining/network.h"
#include "ml/device/runtime_scope.h"

namespace pathvg::ask {
namespace {

constexpr size_t most_known_texts = 30;
/// Neighbouring proposals often show the same place, so there must be many more of them than crops.
constexpr int proposals_for_each_crop = 20;

class SearchNavigator final : public Navigator {
 public:
  explicit SearchNavigator(NavigatorSettings settings)
      : settings_(std::move(settings)), runtime_(device::choose_runtime(settings_.runtime)) {
    const device::RuntimeScope scope(runtime_);
    model_ = search::load_search_model(settings_.model, runtime_, {});
  }

  Proposals propose(const slide::ListedSlide& slide, const std::vector<std::string>& texts) override {
    const std::scoped_lock lock(mutex_);
    turn_to(slide);
    const std::vector<std::string> findable = texts_it_can_find(texts);
    if (!latest_proposals_.contains(findable)) latest_proposals_[findable] = propose_anew(slide, findable);
    Proposals proposals = latest_proposals_[findable];
    for (const std::string& text : texts) {
      if (const auto doubt = model_.trained_texts.doubt_about(text)) proposals.cautions.push_back(*doubt);
    }
    return proposals;
  }

  /// Whole tiles are no objects, so an encoder's are not counted.
  [[nodiscard]] bool can_count() const override { return settings_.model.encoder.empty(); }

  Count count(const slide::ListedSlide& slide, const std::string& text) override {
    const std::scoped_lock lock(mutex_);
    turn_to(slide);
    const std::string key = text::text_key(model_.trained_texts.find(text).value_or(text));
    if (!latest_counts_.contains(key)) latest_counts_[key] = count_anew(slide, text);
    return latest_counts_[key];
  }

  [[nodiscard]] std::vector<std::string> known_texts() const override {
    std::vector<std::string> texts;
    if (model_.trained_texts.count > most_known_texts) return texts;
    for (const auto& [text, boxes] : model_.trained_texts.commonest) texts.push_back(text);
    return texts;
  }

 private:
  /// The questions come slide by slide, so only the latest slide's answers are worth keeping.
  void turn_to(const slide::ListedSlide& slide) {
    if (std::exchange(latest_slide_, slide.path) == slide.path) return;
    latest_proposals_.clear();
    latest_counts_.clear();
  }

  /// For words that are none of its classes, a model of classes shows where all of them are.
  [[nodiscard]] std::vector<std::string> texts_it_can_find(const std::vector<std::string>& texts) const {
    const text::TrainedTexts& trained = model_.trained_texts;
    if (!trained.is_class_list() ||
        std::ranges::all_of(texts, [&](const std::string& text) { return trained.find(text).has_value(); }))
      return texts;
    std::vector<std::string> classes;
    for (const auto& [text, boxes] : trained.commonest) classes.push_back(text);
    return classes;
  }

  [[nodiscard]] Proposals propose_anew(const slide::ListedSlide& slide, const std::vector<std::string>& texts) const {
    const device::RuntimeScope scope(runtime_);
    search::SearchOptions options = settings_.search;
    search::Question question = model_.question(texts, options);
    for (search::Tally& tally : question.blank_tallies) tally.why_no_count = "only the best places are wanted";
    // The likeliest places are worth a look even if none reaches the threshold: that is the evidence for a "no".
    for (double& threshold : question.thresholds) threshold = std::min(threshold, 0.0);
    options.top_k = proposals_for_each_crop * settings_.max_crops;
    const search::SlideOutcome outcome = run_search(slide, question, options);
    Proposals proposals{.has_tissue = outcome.status != "no_tissue", .regions = boxes_of(outcome)};
    if (!outcome.error.empty()) proposals.cautions.emplace_back("some of the slide's tiles could not be read");
    return proposals;
  }

  [[nodiscard]] Count count_anew(const slide::ListedSlide& slide, const std::string& text) const {
    const auto no_count = [&](const std::string& cause) {
      return Count{fmt::format("No count of \"{}\" is known: {}.", text, cause), {}};
    };
    if (!model_.trained_texts.find(text)) return no_count("the detector was not taught this text");
    const device::RuntimeScope scope(runtime_);
    const search::Question question = model_.question({&text, 1}, settings_.search);
    if (const std::string& cause = question.blank_tallies[0].why_no_count; !cause.empty()) return no_count(cause);
    const search::SlideOutcome outcome = run_search(slide, question, settings_.search);
    const search::Tally& tally = outcome.tallies.at(0);
    if (!tally.count) return no_count(tally.why_no_count);
    const double share = tally.tissue_share.value_or(0);
    std::string sentence = fmt::format("A detector finds {} regions of \"{}\". Their boxes cover {:.1f}% of the tissue",
                                       *tally.count, text, 100 * share);
    if (tally.tissue_mm2)
      sentence +=
          fmt::format(", which is {:.3g} of {:.3g} square millimetres", share * *tally.tissue_mm2, *tally.tissue_mm2);
    if (tally.validation)
      sentence += fmt::format(". In validation, its precision was {:.0f}% and its recall {:.0f}%",
                              100 * tally.validation->precision, 100 * tally.validation->recall);
    return {sentence + ".", boxes_of(outcome)};
  }

  static std::vector<ScoredBox> boxes_of(const search::SlideOutcome& outcome) {
    std::vector<ScoredBox> boxes;
    for (const Region& region : outcome.regions) boxes.push_back({region.box, region.score});
    return boxes;
  }

  [[nodiscard]] search::SlideOutcome run_search(const slide::ListedSlide& slide, const search::Question& question,
                                                const search::SearchOptions& options) const {
    const search::SlideJob job({.search = options,
                                .model = model_.name,
                                .features = settings_.features,
                                .feature_bytes = static_cast<uintmax_t>(settings_.features_gb * 1e9),
                                .model_key = model_.features_key(question)},
                               question);
    return job.run(slide, {});
  }

  NavigatorSettings settings_;
  device::Runtime runtime_;
  search::SearchModel model_;
  std::mutex mutex_;  // One search runs at a time, since it takes all the cores or the GPU.
  fs::path latest_slide_;
  std::map<std::vector<std::string>, Proposals> latest_proposals_;
  std::map<std::string, Count> latest_counts_;
};

}  // namespace

std::unique_ptr<Navigator> search_navigator(const NavigatorSettings& settings) {
  if (settings.model.encoder.empty() && outlining::is_object_model(settings.model.checkpoint))
    return object_navigator(settings);
  return std::make_unique<SearchNavigator>(settings);
}

}  // namespace pathvg::ask
