#include "base/core/prefetcher.h"

#include "base/core/observer.h"

namespace pathvg {

ThreadPool::ThreadPool(int count, const std::function<void()>& prepare_thread) {
  for (int i = 0; i < count; ++i) {
    threads_.emplace_back([this, prepare_thread, observer = &current_observer()](const std::stop_token& stop) {
      const ObserverScope scope(*observer);
      if (prepare_thread) prepare_thread();
      work(stop);
    });
  }
}

void ThreadPool::submit(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  has_tasks_.notify_one();
}

void ThreadPool::work(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    if (!has_tasks_.wait(lock, stop, [this] { return !tasks_.empty(); }) || stop.stop_requested()) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace pathvg
