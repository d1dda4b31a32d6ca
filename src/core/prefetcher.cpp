#include "pathvg/core/prefetcher.h"

#include <ATen/Parallel.h>
#include <omp.h>

namespace pathvg {

Workers::Workers(int count) {
  for (int i = 0; i < count; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void Workers::submit(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  has_tasks_.notify_one();
}

void Workers::work(const std::stop_token& stop) {
  // ATen gives each new thread a full OpenMP team on first use; a worker should stay one thread. The flag for that use
  // is in a header, so there are two: this program's, and LibTorch's, which get_num_threads sets.
  at::internal::lazy_init_num_threads();
  std::ignore = at::get_num_threads();
  omp_set_num_threads(1);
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
