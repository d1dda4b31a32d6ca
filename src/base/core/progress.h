#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace pathvg {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  void restart() { start_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Tells the current observer how far a piece of work has got.
class Progress {
 public:
  struct Task {
    std::string label;
    std::string unit;
    int64_t total = 0;
    int64_t done = 0;  ///< Work done before this process began, which is left out of the rate.
  };

  explicit Progress(Task task);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(int64_t done, std::string note = "");
  /// For work whose length is found out on the way.
  void set_total(int64_t total) { task_.total = total; }

 private:
  Task task_;
  Stopwatch since_start_;
};

}  // namespace pathvg
