#pragma once

#include <nlohmann/json.hpp>

#include <functional>

#include "base/core/fail.h"
#include "base/core/json.h"

namespace pathvg::slide {

/// The ranks that take a cohort's slides in turn.
struct Turns {
  size_t rank = 0;
  size_t ranks = 1;
  /// Gives every rank's text to every rank.
  std::function<std::vector<std::string>(const std::string&)> gather = {};
};

template <class Summary>
struct Outcome {
  Summary summary = {};
  std::string failure = {};  ///< Why the slide failed; empty if it did not.
};

/// What for_each_slide does, for any type of summary. `send` and `receive` carry a slide's outcome between ranks.
struct SlideLoop {
  size_t count = 0;
  std::function<void(size_t)> work;
  std::function<Json(size_t)> send = {};
  std::function<void(size_t, const Json&)> receive = {};

  void run(const Turns& turns) const;
};

/// Calls `work` on each slide, shows the progress, and stops when asked. A slide that fails stops no other. Every rank
/// gets all the outcomes, for which a summary needs to_json and from_json. The main rank logs the others' warnings.
template <class Slides, class Work>
auto for_each_slide(const Slides& slides, const Work& work, const Turns& turns = {}) {
  using Summary = decltype(work(slides[0]));
  std::vector<Outcome<Summary>> outcomes(slides.size());
  SlideLoop loop{slides.size(), [&](size_t i) {
                   outcomes[i].failure =
                       failure_of_item(slides[i].name, [&] { outcomes[i].summary = work(slides[i]); });
                 }};
  if constexpr (requires { Summary::from_json(Json()); }) {
    loop.send = [&](size_t i) {
      return outcomes[i].failure.empty() ? outcomes[i].summary.to_json() : Json(outcomes[i].failure);
    };
    loop.receive = [&](size_t i, const Json& sent) {
      outcomes[i] = sent.is_string() ? Outcome<Summary>{.failure = sent} : Outcome{Summary::from_json(sent)};
    };
  }
  loop.run(turns);
  return outcomes;
}

}  // namespace pathvg::slide
