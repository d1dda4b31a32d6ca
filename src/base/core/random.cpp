#include "base/core/random.h"

#include <numeric>

namespace pathvg {
namespace {

std::mt19937_64 seeded_engine(uint64_t seed, Stream stream, uint64_t major, uint64_t minor) {
  // seed_seq keeps only the low 32 bits of each entry, so the high halves are passed as entries of their own.
  std::seed_seq words{seed, seed >> 32, static_cast<uint64_t>(stream), major, major >> 32, minor, minor >> 32};
  return std::mt19937_64(words);
}

}  // namespace

Random::Random(uint64_t seed, Stream stream, uint64_t major, uint64_t minor)
    : engine_(seeded_engine(seed, stream, major, minor)) {}

double Random::uniform(double low, double high) {
  // A double holds 53 bits exactly, so the top 53 random bits, times 2^-53, are uniform in [0, 1).
  return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

int Random::integer(int low, int high) {
  return low + static_cast<int>(bits() % static_cast<uint64_t>(high - low + 1));
}

std::vector<size_t> epoch_order(size_t rows, uint64_t seed, int64_t epoch) {
  std::vector<size_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  Random(seed, Stream::order, epoch).shuffle(order);
  return order;
}

}  // namespace pathvg
