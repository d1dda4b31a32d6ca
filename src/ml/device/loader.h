#pragma once

#include "base/core/prefetcher.h"
#include "ml/device/runtime_scope.h"

namespace pathvg::device {

/// A Prefetcher for items that hold tensors. Each worker computes on its own thread alone, because LibTorch would
/// otherwise start a pool of threads for every worker.
template <class Item>
class Loader : public Prefetcher<Item> {
 public:
  Loader(int64_t first, int64_t end, std::function<Item(int64_t)> make, int workers)
      : Prefetcher<Item>(first, end, std::move(make), workers, use_one_thread) {}
};

}  // namespace pathvg::device
