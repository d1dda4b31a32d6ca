#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace pathvg {

/// What a random stream is for, so that streams with equal indices still differ.
enum class Stream : uint8_t { order, augmentation, dropout, holdout, synthesis, bootstrap, tiling, folds };

/// A random stream that depends only on its constructor's arguments. `major` and `minor` are indices, such as an epoch
/// and a row. The standard distributions differ between C++ libraries, so the draws are made here and a seed means the
/// same everywhere.
class Random {
 public:
  Random(uint64_t seed, Stream stream, uint64_t major = 0, uint64_t minor = 0);

  uint64_t bits() { return engine_(); }
  double uniform(double low = 0, double high = 1);
  /// Draws a whole number from `low` to `high`, both included.
  int integer(int low, int high);
  bool chance(double probability) { return uniform() < probability; }

  template <class Items>
  const auto& pick(const Items& items) {
    return items[bits() % items.size()];
  }

  template <class Items>
  void shuffle(Items& items) {
    for (size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[bits() % left]);
  }

 private:
  std::mt19937_64 engine_;
};

/// The row indices from 0 to `rows` - 1, shuffled into the order in which that epoch of training reads them.
std::vector<size_t> epoch_order(size_t rows, uint64_t seed, int64_t epoch);

}  // namespace pathvg
