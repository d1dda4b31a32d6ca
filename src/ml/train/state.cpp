#include "ml/train/state.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"

namespace pathvg::train {
namespace {
constexpr int training_format_version = 1;
}

std::string TrainingState::to_text() const {
  Json json{{"version", training_format_version},
            {"step", step},
            {"logged_step", logged_step},
            {"losses", losses},
            {"best", best},
            {"total_steps", total_steps},
            {"global_batch", global_batch},
            {"rows", rows}};
  if (seconds > 0) json.update({{"seconds", seconds}, {"thaw_step", thaw_step}});
  return json.dump();
}

TrainingState TrainingState::from_text(const std::string& text) {
  try {
    const Json json = parse_json(text);
    check_format_version("training state", json.at("version"), training_format_version);
    const TrainingState state{.step = json.at("step"),
                              .logged_step = json.at("logged_step"),
                              .losses = json.at("losses").get<std::vector<double>>(),
                              .best = json.at("best"),
                              .total_steps = json.at("total_steps"),
                              .global_batch = json.at("global_batch"),
                              .rows = json.at("rows"),
                              .seconds = json.value("seconds", 0.0),
                              .thaw_step = json.value("thaw_step", int64_t{-1})};
    if (state.logged_step < 0 || state.logged_step > state.step || state.step > state.total_steps)
      refuse("its training state is damaged: the steps are out of order");
    return state;
  } catch (const Json::exception& error) {
    refuse("its training state is damaged: {}", error.what());
  }
}

}  // namespace pathvg::train
