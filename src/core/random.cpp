#include "pathvg/core/random.h"

namespace pathvg {
namespace {

std::mt19937_64 seeded_engine(uint64_t seed, Stream stream, uint64_t major, uint64_t minor) {
  // seed_seq keeps 32 bits of each entry.
  std::seed_seq words{seed, seed >> 32, static_cast<uint64_t>(stream), major, major >> 32, minor, minor >> 32};
  return std::mt19937_64(words);
}

}  // namespace

Random::Random(uint64_t seed, Stream stream, uint64_t major, uint64_t minor)
    : engine_(seeded_engine(seed, stream, major, minor)) {}

double Random::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
}

int Random::integer(int low, int high) {
  return low + static_cast<int>(bits() % static_cast<uint64_t>(high - low + 1));
}

}  // namespace pathvg
