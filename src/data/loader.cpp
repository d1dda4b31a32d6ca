#include "pathvg/data/loader.h"

#include <ATen/Parallel.h>
#include <omp.h>

#include "pathvg/core/fail.h"

namespace pathvg {

Loader::Loader(int64_t first, int64_t end, std::function<Batch(int64_t)> make, int workers)
    : make_(std::move(make)), next_index_(first), end_(end) {
  if (workers == 0) return;
  for (int i = 0; i <= workers; ++i) request_one();
  for (int i = 0; i < workers; ++i) workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

Batch Loader::next() {
  if (requested_.empty() && next_index_ >= end_) fail("the loader has no more batches");
  if (workers_.empty()) return make_(next_index_++);
  std::future<Batch> batch = std::move(requested_.front());
  requested_.pop_front();
  request_one();
  return batch.get();
}

void Loader::request_one() {
  if (next_index_ >= end_) return;
  const std::scoped_lock lock(mutex_);
  requested_.push_back(tasks_.emplace_back([this, index = next_index_++] { return make_(index); }).get_future());
  has_tasks_.notify_one();
}

void Loader::work(const std::stop_token& stop) {
  // ATen gives each new thread a full OpenMP team on first use; a worker should stay one thread.
  at::internal::lazy_init_num_threads();
  omp_set_num_threads(1);
  while (true) {
    std::unique_lock lock(mutex_);
    if (!has_tasks_.wait(lock, stop, [this] { return !tasks_.empty(); }) || stop.stop_requested()) return;
    std::packaged_task<Batch()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace pathvg
