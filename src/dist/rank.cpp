#include "rank.h"

#include <mutex>

#include "attempt.h"
#include "connection.h"
#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/signals.h"
#include "watchdog.h"

namespace pathvg {
namespace {

class Rank {
 public:
  Rank(Seat seat, std::function<void(const Failure&)> report) : seat_(std::move(seat)), report_(std::move(report)) {}

  [[noreturn]] void live(const std::function<void(const Group&)>& work) {
    try {
      store_ = open_store(seat_);
      if (seat_.store_is_external) store_ = store_of_this_attempt(seat_, store_);
      watchdog_ = std::make_unique<Watchdog>(seat_, store_, [this](const Failure& verdict) { end(verdict); });
      connection_ = std::make_shared<Connection>(seat_, store_);
      end(work_and_part(work));
    } catch (const LostContact& error) {
      if (watchdog_) watchdog_->await_verdict();
      end({1, fmt::format("rank {} lost contact with the others: {}", seat_.rank, error.what())});
    } catch (const std::exception& error) {
      Failure failure = Failure::of(error);
      if (failure.status == 1 && watchdog_) failure.message = fmt::format("rank {}: {}", seat_.rank, failure.message);
      tell_others(failure);
      end(failure);
    }
  }

 private:
  Failure work_and_part(const std::function<void(const Group&)>& work) {
    const Group group(connection_);
    Failure outcome{0, ""};
    try {
      work(group);
    } catch (const Stopped& stopped) {
      outcome = Failure::of(stopped);
    }
    // No rank may leave while another's watchdog still listens for it.
    group.barrier();
    watchdog_.reset();
    group.barrier();
    return outcome;
  }

  void tell_others(const Failure& failure) {
    if (!watchdog_) return;
    try {
      post_verdict(*store_, failure);
    } catch (const std::exception& error) {
      logger().debug("the store is gone, which the watchdog reports: {}", plain_message(error));
    }
    watchdog_->await_verdict();
  }

  /// Without destructors, which would wait for ranks that are gone.
  [[noreturn]] void end(const Failure& outcome) {
    const std::scoped_lock once(ending_);
    if (outcome.status != 0) report_(outcome);
    std::fflush(nullptr);
    std::_Exit(outcome.status);
  }

  Seat seat_;
  std::function<void(const Failure&)> report_;
  std::mutex ending_;
  Store store_;
  std::shared_ptr<Connection> connection_;
  std::unique_ptr<Watchdog> watchdog_;
};

}  // namespace

void live_as_rank(const Seat& seat, const std::function<void(const Group&)>& work,
                  const std::function<void(const Failure&)>& report) {
  if (seat.rank != 0) logger().set_level(spdlog::level::err);
  Rank(seat, report).live(work);
}

}  // namespace pathvg
