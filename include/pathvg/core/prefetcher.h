#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "pathvg/core/error.h"

namespace pathvg {

/// Threads that run tasks in the order given. Those not yet started are dropped with it.
class Workers {
 public:
  explicit Workers(int count);
  void submit(std::function<void()> task);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;  // Last, so that they end before what they use.
};

/// Makes items ahead of their use on worker threads, and hands them out in order.
template <class Item>
class Prefetcher {
 public:
  /// `make` is called once for each index from `first` up to `end`. With no workers, next() calls it.
  Prefetcher(int64_t first, int64_t end, std::function<Item(int64_t)> make, int workers)
      : make_(std::move(make)), next_index_(first), end_(end), has_workers_(workers > 0), workers_(workers) {
    for (int i = 0; has_workers_ && i <= workers; ++i) request_one();
  }

  /// Throws what `make` threw for this item.
  Item next() {
    if (requested_.empty() && next_index_ >= end_) throw Error("there is nothing more to load");
    if (!has_workers_) return make_(next_index_++);
    std::future<Item> item = std::move(requested_.front());
    requested_.pop_front();
    request_one();
    return item.get();
  }

 private:
  void request_one() {
    if (next_index_ >= end_) return;
    const auto task =
        std::make_shared<std::packaged_task<Item()>>([this, index = next_index_++] { return make_(index); });
    requested_.push_back(task->get_future());
    workers_.submit([task] { (*task)(); });
  }

  std::function<Item(int64_t)> make_;
  int64_t next_index_;
  int64_t end_;
  bool has_workers_;
  std::deque<std::future<Item>> requested_;
  Workers workers_;  // Last, so that they end before what they use.
};

}  // namespace pathvg
