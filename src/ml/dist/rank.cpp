#include "ml/dist/rank.h"

#include <mutex>

#include "base/core/console.h"
#include "base/core/fail.h"
#include "base/core/files.h"
#include "base/core/log.h"
#include "base/core/signals.h"
#include "ml/dist/attempt.h"
#include "ml/dist/connection.h"
#include "ml/dist/watchdog.h"

namespace pathvg::dist {
namespace {

class Rank {
 public:
  Rank(RankInfo info, std::function<void(const Failure&)> report)
      : info_(std::move(info)), report_(std::move(report)) {}

  [[noreturn]] void run(const std::function<void(const Group&)>& work) {
    try {
      store_ = open_store(info_);
      if (info_.store_is_external) store_ = store_of_this_attempt(info_, store_);
      watchdog_ =
          std::make_unique<Watchdog>(info_, store_, [this](const Failure& failure_report) { end(failure_report); });
      connection_ = std::make_shared<Connection>(info_, store_);
      end(work_and_leave(work));
    } catch (const LostContact& error) {
      if (watchdog_) watchdog_->await_failure();
      end({1, fmt::format("rank {} lost contact with the others: {}", info_.rank, error.what())});
    } catch (const std::exception& error) {
      Failure failure = Failure::of(error);
      if (failure.status == 1 && watchdog_) failure.message = fmt::format("rank {}: {}", info_.rank, failure.message);
      notify_other_ranks(failure);
      end(failure);
    }
  }

 private:
  Failure work_and_leave(const std::function<void(const Group&)>& work) {
    const Group group(connection_);
    Failure outcome{0, ""};
    try {
      work(group);
      flush_standard_output();
    } catch (const Stopped& stopped) {
      outcome = Failure::of(stopped);
    }
    // No rank may exit while another's watchdog still expects its heartbeat. The first barrier waits until all have
    // finished their work, and the second until all have stopped their watchdogs.
    group.barrier();
    watchdog_.reset();
    group.barrier();
    return outcome;
  }

  void notify_other_ranks(const Failure& failure) {
    if (!watchdog_) return;
    try {
      post_failure(*store_, failure);
    } catch (const std::exception& error) {
      log_debug("the store is gone, which the watchdog reports: {}", plain_message(error));
    }
    watchdog_->await_failure();
  }

  /// Ends the process without running destructors, which would wait for ranks that are gone.
  [[noreturn]] void end(const Failure& outcome) {
    // The watchdog's thread may call this too. The lock is never released, so only one outcome is reported.
    const std::scoped_lock once(ending_);
    if (outcome.status != 0) report_(outcome);
    std::fflush(nullptr);
    std::_Exit(outcome.status);
  }

  RankInfo info_;
  std::function<void(const Failure&)> report_;
  std::mutex ending_;
  Store store_;
  std::shared_ptr<Connection> connection_;
  std::unique_ptr<Watchdog> watchdog_;
};

}  // namespace

void run_as_rank(const RankInfo& info, const std::function<void(const Group&)>& work,
                 const std::function<void(const Failure&)>& report) {
  if (info.rank != 0) quieten_console();
  Rank(info, report).run(work);
}

}  // namespace pathvg::dist
