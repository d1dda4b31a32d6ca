#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/core/json.h"

namespace pathvg::ask {

enum class Action : uint8_t { look, zoom, count, answer, abstain };

const char* name_of(Action action);

/// What the executor wants to do next.
struct Decision {
  Action action = Action::abstain;
  std::string text = {};  ///< What to look for or count, or the answer. An answer to choices is one of them.
  std::string explanation = {};
  std::vector<int> evidence = {};  ///< The numbers of what an answer rests on, or of the one region to zoom into.
  // Where to zoom within that region, from 0 at its left or top to 1.
  double across = 0.5;
  double down = 0.5;
  double magnification = 0;  ///< 0 asks for twice the region's.

  [[nodiscard]] Json to_json() const;
};

/// What the executor may do at this point.
struct Allowed {
  std::vector<Action> actions;
  std::span<const std::string> choices;
  std::vector<int> citable = {};   ///< The numbers of the evidence that says something.
  std::vector<int> zoomable = {};  ///< Those of them that are regions with more detail to see.
};

/// Reads the last JSON object of a reply, whatever stands around it. Refuses a reply without one, or one that asks for
/// what is not allowed, with a message that is meant for the model.
Decision parse_decision(const std::string& reply, const Allowed& allowed);

}  // namespace pathvg::ask
