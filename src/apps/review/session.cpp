#include "apps/review/session.h"

#include <nlohmann/json.hpp>

#include "apps/review/review_lock.h"
#include "base/core/fail.h"
#include "base/geometry/box_json.h"
#include "base/geometry/geometry.h"
#include "data/slide/scale.h"

namespace pathvg::review {
namespace {

constexpr int slide_picture_side = 640;
constexpr int region_picture_side = 1200;
constexpr int high_power_side = 512;
/// The page loads the next region ahead, which may lie on the next slide.
constexpr size_t slides_kept_open = 2;

std::string as_jpeg(const image::Image& image) { return image::encode_image_file(image, ".jpg", 88); }

/// The margin leaves room to drag the box, and shows a single cell among its neighbours.
Box surroundings_of(const Box& box, const Box& bounds) {
  const double margin = std::max(longer_side(box) / 4, 96.0);
  return intersection({std::floor(box.x1 - margin), std::floor(box.y1 - margin), std::ceil(box.x2 + margin),
                       std::ceil(box.y2 + margin)},
                      bounds);
}

/// At most 40x, and for a small region, narrow enough to show it larger than its surroundings do.
double high_power_width(const Region& proposal, double mpp) {
  const double at_40x = high_power_side * (mpp > 0 ? std::max(1.0, slide::mpp_at(40) / mpp) : 1);
  return std::clamp(0.75 * longer_side(proposal.box), 96.0, at_40x);
}

}  // namespace

struct Session::OpenSlide {
  OpenSlide(size_t index, const datasets::ProposalFolder& folder) : review(index), slide(folder.slide) {
    folder.check(slide);
    picture = as_jpeg(slide.read_within(folder.bounds, slide_picture_side));
  }

  size_t review;
  slide::Slide slide;
  std::string picture;
};

Session::Session(const fs::path& folder, std::vector<datasets::ProposalFolder> slides) : lock_(folder / review_lock) {
  take_review_lock(lock_, folder, slides);
  for (datasets::ProposalFolder& slide : slides) {
    const std::vector<Region>& proposals = reviews_.emplace_back(std::move(slide)).proposals();
    const auto first = std::ssize(order_);
    for (size_t index = 0; index < proposals.size(); ++index) order_.push_back({reviews_.size() - 1, index});
    std::ranges::stable_sort(order_.begin() + first, order_.end(), {}, [&](const Place& place) {
      const Region& proposal = proposals[place.proposal];
      return proposal.origin == Origin::hit
                 ? proposal.score
                 : static_cast<double>(reviews_.back().folder().action_of(proposal).milliseconds);
    });
  }
  if (order_.empty()) refuse("{}: has no region to review", folder.string());
  // A wrong slide is refused now, and not on the page.
  open_slide(place_of(undecided_after(0).value_or(order_.size())).review);
}

const Session::Place& Session::place_of(size_t number) const {
  if (number < 1 || number > order_.size()) refuse("there is no region {}", number);
  return order_[number - 1];
}

const datasets::Decision* Session::decision_at(const Place& place) const {
  return reviews_[place.review].decision_on(reviews_[place.review].proposals()[place.proposal]);
}

std::optional<size_t> Session::undecided_after(size_t number) const {
  for (size_t step = 0; step < order_.size(); ++step) {
    if (const size_t index = (number + step) % order_.size(); decision_at(order_[index]) == nullptr) return index + 1;
  }
  return std::nullopt;
}

Tally Session::tally() const {
  Tally sum;
  for (const auto& [folder, tally] : tallies())
    sum = {sum.regions + tally.regions, sum.accepted + tally.accepted, sum.rejected + tally.rejected};
  return sum;
}

std::vector<std::pair<fs::path, Tally>> Session::tallies() const {
  const std::scoped_lock lock(decisions_mutex_);
  std::vector<std::pair<fs::path, Tally>> tallies;
  for (const datasets::Review& review : reviews_)
    tallies.emplace_back(review.folder().folder, Tally{review.proposals().size()});
  for (const Place& place : order_) {
    Tally& tally = tallies[place.review].second;
    if (const datasets::Decision* decision = decision_at(place))
      ++(decision->is_accepted() ? tally.accepted : tally.rejected);
  }
  return tallies;
}

Json Session::screen(size_t number, const datasets::Decision* edits) const {
  const Place& place = place_of(number);
  const datasets::Review& review = reviews_[place.review];
  const datasets::ProposalFolder& folder = review.folder();
  const Region& proposal = review.proposals()[place.proposal];
  const datasets::Decision* decision = decision_at(place);
  const regions::Action action = folder.action_of(proposal);
  const Box high_power =
      square_within(folder.bounds, folder.high_power_view_of(proposal), high_power_width(proposal, folder.mpp));
  const auto [regions, accepted, rejected] = tally();
  const std::optional<size_t> next = undecided_after(number);
  Json json = {{"number", number},
               {"next", next && next != number ? Json(*next) : Json()},
               {"progress", {{"regions", regions}, {"accepted", accepted}, {"rejected", rejected}}},
               {"slide",
                {{"number", place.review + 1},
                 {"name", folder.slide.filename().string()},
                 {"bounds", box_to_json(folder.bounds)},
                 {"mpp", folder.mpp},
                 {"impression", review.impression()},
                 {"drafted_by", folder.drafted_by},
                 {"drafted_impression", folder.impression}}},
               {"proposal",
                {{"kind", name_of(proposal.origin)},
                 {"box", box_to_json(proposal.box)},
                 {"text", proposal.text},
                 {"reason", action.reason},
                 {"score", proposal.score},
                 {"magnification", action.magnification},
                 {"seconds", static_cast<double>(action.milliseconds) / 1000}}},
               {"surroundings", box_to_json(surroundings_of(proposal.box, folder.bounds))},
               {"high_power", box_to_json(high_power)},
               {"verdict", decision != nullptr ? Json(name_of(decision->verdict)) : Json()}};
  json["edits"] = edits != nullptr ? edits->to_json() : Json();
  return json;
}

Json Session::resume() const {
  const std::scoped_lock lock(decisions_mutex_);
  return show(undecided_after(0).value_or(order_.size()));
}

Json Session::show(size_t number) const {
  const std::scoped_lock lock(decisions_mutex_);
  return screen(number, decision_at(place_of(number)));
}

Json Session::decide(size_t number, const Json& decision) {
  const std::scoped_lock lock(decisions_mutex_);
  const auto [review, proposal] = place_of(number);
  reviews_[review].decide(reviews_[review].proposals()[proposal], datasets::Decision::from_json(decision));
  return show(undecided_after(number).value_or(number));
}

Json Session::undo() {
  const std::scoped_lock lock(decisions_mutex_);
  size_t number = 0;
  const datasets::Decision* latest = nullptr;
  for (size_t index = 0; const Place& place : order_) {
    ++index;
    if (decision_at(place) == nullptr || decision_at(place) != reviews_[place.review].latest_decision()) continue;
    if (latest != nullptr && decision_at(place)->time < latest->time) continue;
    latest = decision_at(place);
    number = index;
  }
  if (latest == nullptr) refuse("there is no decision to undo");
  const datasets::Decision undone = *latest;
  const Place& place = place_of(number);
  reviews_[place.review].undo();
  return screen(number, decision_at(place) != nullptr ? decision_at(place) : &undone);
}

void Session::set_impression(size_t number, const std::string& text) {
  const std::scoped_lock lock(decisions_mutex_);
  reviews_[place_of(number).review].set_impression(text);
}

std::shared_ptr<const Session::OpenSlide> Session::open_slide(size_t review) {
  const std::scoped_lock lock(slides_mutex_);
  if (const auto open = std::ranges::find(open_slides_, review, &OpenSlide::review); open != open_slides_.end())
    return *open;
  open_slides_.push_back(std::make_shared<OpenSlide>(review, reviews_[review].folder()));
  if (open_slides_.size() > slides_kept_open) open_slides_.pop_front();
  return open_slides_.back();
}

std::string Session::slide_picture(size_t number) { return open_slide(place_of(number).review)->picture; }

std::string Session::region_picture(size_t number) {
  const auto [review, proposal] = place_of(number);
  const Box window = surroundings_of(reviews_[review].proposals()[proposal].box, reviews_[review].folder().bounds);
  return as_jpeg(open_slide(review)->slide.read_within(window, region_picture_side));
}

std::string Session::high_power_picture(size_t number, double x, double y) {
  const auto [review, proposal] = place_of(number);
  const datasets::ProposalFolder& folder = reviews_[review].folder();
  const Box window = square_within(folder.bounds, x, y, high_power_width(folder.proposals[proposal], folder.mpp));
  return as_jpeg(open_slide(review)->slide.read_within(window, high_power_side));
}

}  // namespace pathvg::review
