#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "pathvg/data/batch.h"

namespace pathvg {

/// Makes batches ahead of their use on worker threads, and hands them out in order.
class Loader {
 public:
  /// `make` is called once for each index from `first` up to `end`. With no workers, next() calls it.
  Loader(int64_t first, int64_t end, std::function<Batch(int64_t)> make, int workers);

  /// Throws what `make` threw for this batch.
  Batch next();

 private:
  void request_one();
  void work(const std::stop_token& stop);

  std::function<Batch(int64_t)> make_;
  int64_t next_index_;
  int64_t end_;
  std::deque<std::future<Batch>> requested_;
  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<std::packaged_task<Batch()>> tasks_;
  std::vector<std::jthread> workers_;  // Last, so that they end before what they use.
};

}  // namespace pathvg
