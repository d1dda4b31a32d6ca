#include "apps/ask/agent.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "apps/ask/prompts.h"
#include "base/core/fail.h"
#include "base/core/observer.h"
#include "base/core/prefetcher.h"
#include "base/core/signals.h"
#include "base/geometry/geometry.h"
#include "base/text/trained_texts.h"
#include "data/slide/scale.h"

namespace pathvg::ask {
namespace {

/// A crop of a single cell would show the perceptor nothing of its surroundings.
constexpr double smallest_look = 224;
constexpr double smallest_zoom = 56;
/// A proposal of which a crop has shown more than this share is not new.
constexpr double most_seen_share = 0.5;

/// A navigator that knows only a few texts does better with those than with a whole question. So it gets the ones that
/// the question names, or else those that its choices name. One that has learnt a single text, such as where a
/// pathologist would look, always gets that.
std::vector<std::string> first_search_texts(const Question& question, const std::vector<std::string>& known) {
  for (const std::string& words : {question.text, fmt::format("{}", fmt::join(question.choices, " "))}) {
    std::vector<std::string> named;
    std::ranges::copy_if(known, std::back_inserter(named), [&](const std::string& one) {
      return text::text_key(words).find(text::text_key(one)) != std::string::npos;
    });
    if (!named.empty()) return named;
  }
  return known.size() == 1 ? known : std::vector{question.text};
}

/// The work on one inquiry.
class Investigation {
 public:
  Investigation(const Agent& agent, Inquiry& inquiry) : agent_(&agent), inquiry_(&inquiry), slide_(inquiry.slide.path) {
    inquiry.mpp = slide::find_scale(slide_, inquiry.slide.mpp).or_guessed();
  }

  void run() {
    const std::vector<std::string> texts = first_search_texts(inquiry_->question, known_texts_);
    inquiry_->steps.push_back({Decision{Action::look, fmt::format("{}", fmt::join(texts, "; "))}});
    if (!look(texts)) {
      inquiry_->status = "no_tissue";
      return;
    }
    if (inquiry_->evidence.empty()) return conclude({.explanation = "The navigator proposed no region to look at."});
    if (allowed_with(0).citable.empty()) fail("no region could be described: {}", inquiry_->evidence[0].failure);
    for (int turns_left = agent_->options.max_turns - 1;; --turns_left) {
      stop_if_asked();
      const Decision decision = decide(turns_left);
      if (decision.action == Action::answer || decision.action == Action::abstain) return conclude(decision);
      if (decision.action == Action::look) look({decision.text});
      if (decision.action == Action::zoom) zoom(decision);
      if (decision.action == Action::count) count(decision.text);
    }
  }

 private:
  [[nodiscard]] int crops_left() const {
    return agent_->options.max_crops - static_cast<int>(std::ranges::count_if(inquiry_->evidence, &Evidence::is_crop));
  }

  [[nodiscard]] Allowed allowed_with(int turns_left) const {
    Allowed allowed{{}, inquiry_->question.choices};
    for (const Evidence& one : inquiry_->evidence) {
      if (one.text.empty()) continue;
      allowed.citable.push_back(one.number);
      if (one.is_crop() && longer_side(one.regions[0].box) >= 2 * smallest_zoom) allowed.zoomable.push_back(one.number);
    }
    if (turns_left > 0 && crops_left() > 0) allowed.actions.push_back(Action::look);
    if (turns_left > 0 && crops_left() > 0 && !allowed.zoomable.empty()) allowed.actions.push_back(Action::zoom);
    if (turns_left > 0 && agent_->navigator.can_count()) allowed.actions.push_back(Action::count);
    allowed.actions.insert(allowed.actions.end(), {Action::answer, Action::abstain});
    return allowed;
  }

  /// Begins a new step with the executor's decision.
  Decision decide(int turns_left) {
    const Allowed allowed = allowed_with(turns_left);
    const Json messages =
        executor_messages(*inquiry_, {allowed, known_texts_, slide_.bounds(), crops_left(), turns_left});
    const net::ChatAnswer reply = agent_->executor.ask(
        messages, inquiry_->question.text, net::CutReply::ask_again,
        [&](const std::string& text) { return failure_of_item("The reply", [&] { parse_decision(text, allowed); }); });
    Step& step = inquiry_->steps.emplace_back(Step{.reply = reply.text, .rejected = reply.rejected});
    if (!reply.failure.empty()) fail("the executor gave no decision: {}", reply.failure);
    return step.decision.emplace(parse_decision(reply.text, allowed));
  }

  void conclude(const Decision& decision) {
    inquiry_->status = decision.action == Action::answer ? "answered" : "abstained";
    inquiry_->explanation = decision.explanation;
    if (decision.action != Action::answer) return;
    inquiry_->answer = decision.text;
    inquiry_->cited = decision.evidence;
  }

  /// Returns whether the slide has tissue.
  bool look(const std::vector<std::string>& texts) {
    const Proposals proposals = agent_->navigator.propose(inquiry_->slide, texts);
    for (const std::string& caution : proposals.cautions) {
      if (std::ranges::count(inquiry_->cautions, caution) == 0) inquiry_->cautions.push_back(caution);
    }
    const std::string query = fmt::format("{}", fmt::join(texts, "; "));
    const int wanted = std::min(agent_->options.crops_per_look, crops_left());
    std::vector<Evidence> crops;
    for (const auto& [box, score] : proposals.regions) {
      if (std::ssize(crops) == wanted) break;
      const double side =
          agent_->options.crop_size > 0 ? agent_->options.crop_size : std::max(longer_side(box), smallest_look);
      const Box window = square_within(slide::box_of(slide_.bounds()), box, side);
      // A much wider crop showed the place, but not its detail.
      const auto has_shown_it = [&](const Evidence& seen) {
        return seen.is_crop() && longer_side(seen.regions[0].box) < 2 * side &&
               intersection(seen.regions[0].box, window).area() > most_seen_share * window.area();
      };
      if (std::ranges::none_of(inquiry_->evidence, has_shown_it) && std::ranges::none_of(crops, has_shown_it))
        crops.push_back({.query = query, .regions = {{window, score}}});
    }
    if (crops.empty()) inquiry_->steps.back().remark = fmt::format("A look for \"{}\" found no new region.", query);
    describe(std::move(crops));
    return proposals.has_tissue;
  }

  void zoom(const Decision& decision) {
    const Evidence& outer = inquiry_->evidence[decision.evidence[0] - 1];
    const Box& region = outer.regions[0].box;
    // The window is the widest that the picture's size allows at that magnification, and at most half the region.
    double side = longer_side(region) / 2;
    if (decision.magnification > 0 && inquiry_->mpp > 0)
      side = std::min(
          side, agent_->options.picture_size * std::max(1.0, slide::mpp_at(decision.magnification) / inquiry_->mpp));
    const Box window = square_within(region, region.x1 + decision.across * region.width(),
                                     region.y1 + decision.down * region.height(), side);
    const auto is_same = [&](const Evidence& seen) { return seen.is_crop() && seen.regions[0].box == window; };
    if (const auto seen = std::ranges::find_if(inquiry_->evidence, is_same); seen != inquiry_->evidence.end()) {
      inquiry_->steps.back().remark =
          fmt::format("That part of [{}] has been seen as [{}].", outer.number, seen->number);
    } else {
      describe({{.source = Action::zoom, .inside = outer.number, .regions = {{window}}}});
    }
  }

  void count(const std::string& text) {
    Count counted = agent_->navigator.count(inquiry_->slide, text);
    add({.source = Action::count, .query = text, .regions = std::move(counted.regions), .text = counted.sentence});
  }

  /// Cuts the crops from the slide, and has the perceptor describe them side by side.
  void describe(std::vector<Evidence> crops) {
    const auto describe_one = [&](int64_t index) {
      Evidence crop = crops[index];
      crop.failure = failure_of_item(
          slide_.path(), [&] { crop.picture = slide_.read_within(crop.regions[0].box, agent_->options.picture_size); });
      if (!crop.failure.empty()) return crop;
      if (inquiry_->mpp > 0)
        crop.magnification = slide::mpp_at(1) / inquiry_->mpp * crop.picture.cols / crop.regions[0].box.width();
      const net::ChatAnswer answer =
          agent_->perceptor.ask(perceptor_messages(*inquiry_, crop), inquiry_->question.text, net::CutReply::mark);
      crop.text = answer.text;
      crop.failure = answer.failure;
      return crop;
    };
    Prefetcher<Evidence> described(0, std::ssize(crops), describe_one, static_cast<int>(crops.size()));
    for (size_t taken = 0; taken < crops.size(); ++taken) add(described.next());
  }

  void add(Evidence evidence) {
    evidence.number = static_cast<int>(inquiry_->evidence.size()) + 1;
    inquiry_->steps.back().evidence.push_back(evidence.number);
    inquiry_->evidence.push_back(std::move(evidence));
  }

  const Agent* agent_;
  Inquiry* inquiry_;
  slide::Slide slide_;
  std::vector<std::string> known_texts_ = agent_->navigator.known_texts();
};

}  // namespace

void AgentOptions::declare(OptionSet& set) {
  set.begin_group("Each question's budget");
  set.add("max_crops", &max_crops, "The most crops that the perceptor describes").range(1, 1000);
  set.add("crops_per_look", &crops_per_look, "The crops that one look at the navigator's regions adds").range(1, 32);
  set.add("max_turns", &max_turns, "The most decisions of the executor; the last must be an answer or an abstention")
      .range(1, 100);
  set.add("crop_size", &crop_size, "A crop's side in level-0 pixels; 0 is that of its region, and at least 224")
      .range(0, 1'000'000);
  set.add("picture_size", &picture_size, "A larger crop is scaled down to this many pixels before it is sent")
      .range(64, 4096);
}

void Agent::inquire(Inquiry& inquiry) const {
  try {
    Investigation(*this, inquiry).run();
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    inquiry.error = plain_message(error);
  }
}

}  // namespace pathvg::ask
