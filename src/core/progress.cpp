#include "pathvg/core/progress.h"

#include <indicators/progress_bar.hpp>
#include <unistd.h>

#include <iostream>

#include "pathvg/core/log.h"

namespace pathvg {

Progress::Progress(Task task) : task_(std::move(task)) {
  if (::isatty(STDERR_FILENO) == 0 || !logger().should_log(spdlog::level::info)) return;
  namespace option = indicators::option;
  bar_ = std::make_unique<indicators::ProgressBar>(option::BarWidth{20}, option::PrefixText{task_.label + " "},
                                                   option::MaxProgress{task_.total}, option::Stream{std::cerr});
}

Progress::~Progress() {
  if (bar_) std::cerr << "\r\033[K";
}

void Progress::update(int64_t done) {
  if (since_shown_.seconds() < (bar_ ? 0.2 : 30) || done <= task_.done || done >= task_.total) return;
  since_shown_.restart();
  const double rate = static_cast<double>(done - task_.done) / since_start_.seconds();
  const auto left = static_cast<int64_t>(static_cast<double>(task_.total - done) / rate);
  const std::string status = fmt::format("{}/{}, {:.1f} {}/s, {}:{:02}:{:02} left", done, task_.total, rate, task_.unit,
                                         left / 3600, left / 60 % 60, left % 60);
  if (bar_) {
    bar_->set_option(indicators::option::PostfixText{status});
    bar_->set_progress(static_cast<size_t>(done));
  } else {
    logger().info("{}: {}", task_.label, status);
  }
}

}  // namespace pathvg
