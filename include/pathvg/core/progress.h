#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace indicators {
class ProgressBar;
}

namespace pathvg {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  void restart() { start_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// A bar with rate and time left on a terminal; elsewhere, a plain line every half minute.
class Progress {
 public:
  struct Task {
    std::string label;
    std::string unit;
    int64_t total = 0;
    int64_t done = 0;  ///< Before this process began, so left out of the rate.
  };

  explicit Progress(Task task);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(int64_t done);

 private:
  Task task_;
  Stopwatch since_start_;
  Stopwatch since_shown_;
  std::unique_ptr<indicators::ProgressBar> bar_;
};

}  // namespace pathvg
