#include "ml/dist/watchdog.h"

#include <fmt/ranges.h>

#include <future>

#include "base/core/fail.h"

namespace pathvg::dist {
namespace {

constexpr std::chrono::milliseconds heartbeat_interval{200};

std::string heartbeat_key(int rank) { return fmt::format("beat/{}", rank); }

std::string name_ranks(const std::vector<int>& ranks) { return fmt::format("rank {}", fmt::join(ranks, ", rank ")); }

}  // namespace

void post_failure(c10d::Store& store, const Failure& failure) {
  store.compareSet("failure", "", fmt::format("{} {}", failure.status, failure.message));
}

Watchdog::Watchdog(RankInfo info, const Store& store, std::function<void(const Failure&)> end)
    : info_(std::move(info)),
      longest_silence_(std::min(info_.timeout, std::chrono::seconds(60))),
      store_(store->clone()),  // The watchdog needs its own connection, since a wait on the rank's would block it.
      end_(std::move(end)) {
  for (int rank = 0; rank < info_.size; ++rank) {
    // Rank 0 watches every other rank, and every other rank watches only rank 0.
    if ((rank == 0) != (info_.rank == 0)) heartbeats_.push_back({rank});
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Watchdog::await_failure() const { std::this_thread::sleep_for(longest_silence_ + 10 * heartbeat_interval); }

void Watchdog::watch(const std::stop_token& stop) {
  const Failure lost_store{
      1, fmt::format("{} at {}:{} is gone", info_.store_is_external ? "torchrun's store" : "rank 0", info_.host,
                     info_.port)};
  while (!stop.stop_requested()) {
    // A call to a machine that has vanished never returns, so the exchange runs on another thread with a time limit.
    auto round = std::async(std::launch::async, [this] { return exchange_heartbeats(); });
    if (round.wait_for(longest_silence_) != std::future_status::ready) end_(lost_store);
    try {
      if (const auto failure_report = round.get()) end_(*failure_report);
    } catch (const std::exception&) {
      end_(lost_store);
    }
    std::this_thread::sleep_for(heartbeat_interval);
  }
}

std::optional<Failure> Watchdog::exchange_heartbeats() {
  store_->add(heartbeat_key(info_.rank), 1);
  check_heartbeats();
  if (!store_->check({"failure"})) return std::nullopt;
  const std::string failure_report = store_->get_to_str("failure");
  // The store ends with this process, so give the other ranks time to read the failure first.
  if (info_.serves_store()) std::this_thread::sleep_for(5 * heartbeat_interval);
  return Failure{std::stoi(failure_report), failure_report.substr(failure_report.find(' ') + 1)};
}

void Watchdog::check_heartbeats() {
  std::vector<int> absent;
  std::vector<int> silent;
  for (Heartbeat& heartbeat : heartbeats_) {
    // Adding 0 reads a counter without waiting for its key to exist. A new count restarts the stopwatch.
    if (const int64_t beats = store_->add(heartbeat_key(heartbeat.rank), 0); beats != heartbeat.beats)
      heartbeat = {heartbeat.rank, beats};
    const std::chrono::duration<double> quiet(heartbeat.since_beat.seconds());
    if (heartbeat.beats == 0 && quiet > info_.timeout) absent.push_back(heartbeat.rank);
    if (heartbeat.beats > 0 && quiet > longest_silence_) silent.push_back(heartbeat.rank);
  }
  if (!absent.empty())
    post_failure(*store_, {1, fmt::format("{} never arrived in {} s", name_ranks(absent), info_.timeout.count())});
  if (!silent.empty())
    post_failure(*store_, {1, fmt::format("{} died or was cut off: no sign of life for {} s", name_ranks(silent),
                                          longest_silence_.count())});
}

}  // namespace pathvg::dist
