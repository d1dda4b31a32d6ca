#pragma once

#include <optional>

#include "apps/ask/decision.h"
#include "apps/ask/question.h"
#include "base/image/image.h"

namespace pathvg::ask {

/// A crop with what the perceptor said of it, or a count.
struct Evidence {
  int number = 0;  ///< From 1, in the order of finding.
  Action source = Action::look;
  std::string query = {};               ///< What the navigator was asked for.
  int inside = 0;                       ///< For a zoom, the number of the region that it is a part of.
  std::vector<ScoredBox> regions = {};  ///< In level-0 pixels: the crop's window, or what was counted.
  double magnification = 0;             ///< Of the picture that was sent; 0 if the slide's scale is unknown.
  std::string text = {};                ///< The description, or the count in words; empty if there is a failure.
  std::string failure = {};
  image::Image picture = {};

  [[nodiscard]] bool is_crop() const { return source != Action::count; }
};

struct Step {
  std::optional<Decision> decision = {};  ///< Absent if the executor gave no usable reply.
  std::string reply = {};  ///< The executor's own words; empty for the first look, which it does not choose.
  std::vector<std::string> rejected = {};  ///< Its replies that were asked for again.
  std::vector<int> evidence = {};          ///< The numbers of what the step found.
  std::string remark = {};                 ///< Why it found nothing.
};

/// One question about one slide, and everything that was done to answer it.
struct Inquiry {
  Question question;
  slide::ListedSlide slide = {};  ///< Its path is empty if no slide fits the question.
  double mpp = 0;
  std::string status = "failed";  ///< answered, abstained, no_tissue or failed.
  std::string answer = {};
  std::string explanation = {};
  std::vector<int> cited = {};
  std::string error = {};
  std::vector<std::string> cautions = {};
  std::vector<Step> steps = {};
  std::vector<Evidence> evidence = {};

  /// An entry of answers.json.
  [[nodiscard]] Json to_answer() const;
  /// The contents of a trace's file.
  [[nodiscard]] Json to_trace() const;
};

}  // namespace pathvg::ask
