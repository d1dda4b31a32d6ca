#include "base/core/progress.h"

#include "base/core/observer.h"

namespace pathvg {

Progress::Progress(Task task) : task_(std::move(task)) {}

Progress::~Progress() { current_observer().on_progress_end(task_.label); }

void Progress::update(int64_t done, std::string note) {
  if (done <= task_.done || done >= task_.total) return;
  const double seconds = since_start_.seconds();
  current_observer().on_progress({.label = task_.label,
                                  .unit = task_.unit,
                                  .done = done,
                                  .total = task_.total,
                                  .seconds = seconds,
                                  .rate = static_cast<double>(done - task_.done) / seconds,
                                  .note = std::move(note)});
}

}  // namespace pathvg
