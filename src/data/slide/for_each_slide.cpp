#include "data/slide/for_each_slide.h"

#include <mutex>

#include "base/core/log.h"
#include "base/core/progress.h"

namespace pathvg::slide {
namespace {

/// A rank may wait only so long for the others, so they meet after this many slides each.
constexpr size_t slides_between_meetings = 8;

/// Keeps the warnings of a rank whose console is quiet, so that the main rank can show them.
class WarningCollector final : public Observer {
 public:
  void on_log(LogLevel level, const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    if (level == LogLevel::warning) warnings.push_back(message);
  }
  int stop_signal() override { return outer_->stop_signal(); }

  std::vector<std::string> warnings;

 private:
  Observer* outer_ = &current_observer();
  std::mutex mutex_;
};

}  // namespace

void SlideLoop::run(const Turns& turns) const {
  Progress progress({"cohort", "slides", static_cast<int64_t>(count)});
  for (size_t first = 0; first < count; first += slides_between_meetings * turns.ranks) {
    const size_t end = std::min(count, first + slides_between_meetings * turns.ranks);
    Json own = Json::array();
    for (size_t index = first + turns.rank; index < end; index += turns.ranks) {
      WarningCollector collector;
      const ObserverScope observing(turns.rank == 0 ? current_observer() : collector);
      stop_if_asked();
      work(index);
      if (turns.ranks > 1)
        own.push_back({{"index", index}, {"outcome", send(index)}, {"warnings", collector.warnings}});
      progress.update(static_cast<int64_t>(index) + 1);
    }
    if (turns.ranks == 1) continue;
    for (const std::string& text : turns.gather(json_line(own))) {
      for (const Json& done : parse_json(text)) {
        for (const Json& warning : done["warnings"]) log_warning("{}", warning.get<std::string>());
        if (const size_t index = done["index"]; index % turns.ranks != turns.rank) receive(index, done["outcome"]);
      }
    }
  }
}

}  // namespace pathvg::slide
