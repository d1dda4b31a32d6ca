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

/// A thread pool that starts tasks in the order submitted. Destroying it drops the tasks that have not started.
class ThreadPool {
 public:
  /// Each thread calls `prepare_thread`, if there is one, before its first task.
  ThreadPool(int count, const std::function<void()>& prepare_thread);
  void submit(std::function<void()> task);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<std::function<void()>> tasks_;
  // Declared last, so that the threads end before the members that they use are destroyed.
  std::vector<std::jthread> threads_;
};

/// Makes items ahead of their use on worker threads, and hands them out in order.
template <class Item>
class Prefetcher {
 public:
  /// `make` is called once for each index from `first` up to `end`. With no workers, next() calls it.
  Prefetcher(int64_t first, int64_t end, std::function<Item(int64_t)> make, int workers,
             const std::function<void()>& prepare_thread = {})
      : make_(std::move(make)),
        next_index_(first),
        end_(end),
        has_workers_(workers > 0),
        workers_(workers, prepare_thread) {
    // Keep one more request in flight than there are workers, so that a worker that finishes has a task waiting.
    for (int i = 0; has_workers_ && i <= workers; ++i) request_one();
  }

  /// Returns the next item, or throws what `make` threw for it.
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
    // A packaged_task cannot be copied, and std::function needs a copyable callable, so the task is shared.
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
  ThreadPool workers_;  // Declared last, so that the threads end before the members that they use are destroyed.
};

}  // namespace pathvg
