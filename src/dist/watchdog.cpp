#include "watchdog.h"

#include <fmt/ranges.h>

#include <future>

#include "pathvg/core/fail.h"

namespace pathvg {
namespace {

constexpr std::chrono::milliseconds beat_interval{200};

std::string beat_key(int rank) { return fmt::format("beat/{}", rank); }

std::string name_ranks(const std::vector<int>& ranks) { return fmt::format("rank {}", fmt::join(ranks, ", rank ")); }

}  // namespace

void post_verdict(c10d::Store& store, const Failure& failure) {
  store.compareSet("verdict", "", fmt::format("{} {}", failure.status, failure.message));
}

Watchdog::Watchdog(Seat seat, const Store& store, std::function<void(const Failure&)> end)
    : seat_(std::move(seat)),
      longest_silence_(std::min(seat_.timeout, std::chrono::seconds(60))),
      store_(store->clone()),  // A connection of its own, since a wait on the other blocks it.
      end_(std::move(end)) {
  for (int rank = 0; rank < seat_.size; ++rank) {
    if ((rank == 0) != (seat_.rank == 0)) pulses_.push_back({rank});
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Watchdog::await_verdict() const { std::this_thread::sleep_for(longest_silence_ + 10 * beat_interval); }

void Watchdog::watch(const std::stop_token& stop) {
  const Failure lost_store{
      1, fmt::format("{} at {}:{} is gone", seat_.store_is_external ? "torchrun's store" : "rank 0", seat_.host,
                     seat_.port)};
  while (!stop.stop_requested()) {
    // A call to a machine that has vanished never returns.
    auto round = std::async(std::launch::async, [this] { return beat_and_listen(); });
    if (round.wait_for(longest_silence_) != std::future_status::ready) end_(lost_store);
    try {
      if (const auto verdict = round.get()) end_(*verdict);
    } catch (const std::exception&) {
      end_(lost_store);
    }
    std::this_thread::sleep_for(beat_interval);
  }
}

std::optional<Failure> Watchdog::beat_and_listen() {
  store_->add(beat_key(seat_.rank), 1);
  listen();
  if (!store_->check({"verdict"})) return std::nullopt;
  const std::string verdict = store_->get_to_str("verdict");
  // The store goes with this process, and the others have yet to read it.
  if (seat_.serves_store()) std::this_thread::sleep_for(5 * beat_interval);
  return Failure{std::stoi(verdict), verdict.substr(verdict.find(' ') + 1)};
}

void Watchdog::listen() {
  std::vector<int> absent;
  std::vector<int> silent;
  for (Pulse& pulse : pulses_) {
    if (const int64_t beats = store_->add(beat_key(pulse.rank), 0); beats != pulse.beats) pulse = {pulse.rank, beats};
    const std::chrono::duration<double> quiet(pulse.since_beat.seconds());
    if (pulse.beats == 0 && quiet > seat_.timeout) absent.push_back(pulse.rank);
    if (pulse.beats > 0 && quiet > longest_silence_) silent.push_back(pulse.rank);
  }
  if (!absent.empty())
    post_verdict(*store_, {1, fmt::format("{} never arrived in {} s", name_ranks(absent), seat_.timeout.count())});
  if (!silent.empty())
    post_verdict(*store_, {1, fmt::format("{} died or was cut off: no sign of life for {} s", name_ranks(silent),
                                          longest_silence_.count())});
}

}  // namespace pathvg
