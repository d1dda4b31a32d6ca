#include "data/metrics/spread.h"

#include <cmath>
#include <numbers>
#include <numeric>

namespace pathvg::metrics {
namespace {

/// The probability that Student's t lies within plus and minus sqrt(degrees) * tan(angle). For whole degrees of freedom
/// this is a finite series in the angle's cosine.
double central_probability(double angle, size_t degrees) {
  const bool is_odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return is_odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

/// The t within whose two signs 95% of the distribution lies.
double critical_t(size_t degrees) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (central_probability(middle, degrees) < 0.95 ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(degrees)) * std::tan(low);
}

}  // namespace

Spread::Spread(std::span<const double> values)
    : count(values.size()), mean(std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count)) {
  if (count < 2) return;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  deviation = std::sqrt(squares / static_cast<double>(count - 1));
  margin = critical_t(count - 1) * *deviation / std::sqrt(static_cast<double>(count));
}

}  // namespace pathvg::metrics
