#include "apps/viewing/drafts.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/prefetcher.h"
#include "base/core/progress.h"
#include "base/core/strings.h"
#include "base/image/marks.h"
#include "data/slide/slide.h"

namespace pathvg::viewing {
namespace {

constexpr int drafting_picture_side = 768;

/// Many servers take only one picture in a request.
image::Image side_by_side(const image::Image& left, const image::Image& right) {
  constexpr int gap = 16;
  image::Image both(std::max(left.rows, right.rows), left.cols + gap + right.cols, cv::Vec3b::all(255));
  left.copyTo(both(cv::Rect({0, 0}, left.size())));
  right.copyTo(both(cv::Rect({left.cols + gap, 0}, right.size())));
  return both;
}

/// Each text has a plain request of its own, since small models cannot be relied on to follow a form.
class Drafter {
 public:
  Drafter(const SlideFacts& facts, net::Chat& model)
      : slide_(facts.path),
        bounds_(facts.bounds),
        overview_(slide_.read_within(bounds_, drafting_picture_side)),
        model_(model) {}

  [[nodiscard]] std::string impression() const {
    return ask(overview_, "This is a whole pathology slide. Give your overall impression in one or two sentences.");
  }

  [[nodiscard]] Action with_drafts(Action action) const {
    const image::Image region = slide_.read_within(action.box, drafting_picture_side);
    const std::string what = fmt::format(
        "A pathologist examined this region of a slide at {:g}x. Say what it shows, in one short phrase of at most "
        "twenty words. Do not say where it lies.",
        action.magnification);
    const std::string why = fmt::format(
        "The left picture is a whole pathology slide. A pathologist chose to examine the green box at {:g}x, and the "
        "right picture shows it. Say in one sentence what may have drawn them there.",
        action.magnification);
    action.text = ask(region, what);
    action.reason = ask(side_by_side(image::outlined(overview_, bounds_, {action.box}), region), why);
    return action;
  }

 private:
  /// Returns an empty text, with a warning, if the model gives none.
  [[nodiscard]] std::string ask(const image::Image& picture, const std::string& request) const {
    const Json messages = net::picture_request({image::encode_image_file(picture, ".jpg", 90)}, request);
    const net::ChatAnswer answer = model_.ask(messages, request, net::CutReply::ask_again);
    if (!answer.failure.empty()) log_warning("{}: a draft is missing: {}", slide_.path().string(), answer.failure);
    return single_spaced(answer.text);
  }

  slide::Slide slide_;
  Box bounds_;
  image::Image overview_;
  net::Chat& model_;
};

}  // namespace

void add_drafts(ViewingRecord& record, net::Chat& model, size_t most, int parallel) {
  const std::vector<size_t> chosen = longest_actions(record.actions, most);
  if (chosen.size() < record.actions.size())
    log_warning("{}: drafting the {} longest of its {} actions; --max_drafts sets that number",
                record.slide.path.string(), chosen.size(), record.actions.size());
  const Drafter drafter(record.slide, model);
  record.impression = drafter.impression();
  Prefetcher<Action> drafts(
      0, std::ssize(chosen), [&](int64_t turn) { return drafter.with_drafts(record.actions[chosen[turn]]); }, parallel);
  Progress progress({"drafting", "regions", std::ssize(chosen)});
  for (int64_t done = 0; const size_t index : chosen) {
    record.actions[index] = drafts.next();
    progress.update(++done);
  }
}

}  // namespace pathvg::viewing
