#include "ml/dist/in_turn.h"

#include <nlohmann/json.hpp>

#include <mutex>

#include "base/core/log.h"
#include "base/core/observer.h"

namespace pathvg::dist {
namespace {

/// A rank may wait only so long for the others, so they meet after this many jobs each.
constexpr size_t jobs_between_meetings = 8;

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

Json result_and_warnings(const std::function<Json(size_t)>& job, size_t index, bool is_main) {
  WarningCollector collector;
  const ObserverScope observing(is_main ? current_observer() : collector);
  stop_if_asked();
  const Json result = job(index);
  return {{"result", result}, {"warnings", collector.warnings}};
}

}  // namespace

std::vector<Json> work_in_turn(const Group& group, size_t count, const std::function<Json(size_t)>& job) {
  const auto ranks = static_cast<size_t>(group.size());
  std::vector<Json> results;
  for (size_t first = 0; first < count; first += jobs_between_meetings * ranks) {
    const size_t end = std::min(count, first + jobs_between_meetings * ranks);
    Json own = Json::array();
    for (size_t index = first + group.rank(); index < end; index += ranks)
      own.push_back(result_and_warnings(job, index, group.is_main()));
    std::vector<Json> by_rank;
    for (const std::string& text : group.gather(json_line(own))) by_rank.push_back(parse_json(text));
    for (size_t index = first; index < end; ++index) {
      const Json& done = by_rank[index % ranks][(index - first) / ranks];
      for (const Json& warning : done["warnings"]) log_warning("{}", warning.get<std::string>());
      results.push_back(done["result"]);
    }
  }
  return results;
}

}  // namespace pathvg::dist
