#include "ml/dist/launch.h"

#include <c10/util/Logging.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "base/core/console.h"
#include "base/core/fail.h"
#include "base/core/files.h"
#include "base/core/log.h"
#include "base/core/signals.h"
#include "base/core/strings.h"
#include "ml/dist/rank.h"
#include "ml/dist/watchdog.h"

namespace pathvg::dist {
namespace {

/// Starts this machine's ranks, passes stop signals on to them, and outlives them all.
class Launcher {
 public:
  explicit Launcher(RankInfo first) : first_(std::move(first)) {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  ~Launcher() {
    signal_all(SIGKILL);
    for (const auto& [process, child] : children_) ::waitpid(process, nullptr, 0);
  }

  void start(const std::function<void(const Group&)>& work) {
    if (first_.is_one_machine()) listen_on_loopback(first_);
    // Flush before forking, or each child would write the buffered output again.
    std::fflush(nullptr);
    for (int index = 0; index < first_.local_size; ++index) {
      RankInfo info = first_;
      info.rank += index;
      info.local_rank = index;
      start_child(info, work);
    }
    if (first_.listening_socket >= 0) ::close(first_.listening_socket);
    defer_stop_signals();
  }

  void supervise() {
    std::optional<Failure> failure;
    while (!children_.empty() && !failure) failure = poll();
    if (!failure) return;
    if (!first_.is_one_machine()) tell_other_machines(*failure);
    // Wait a little before the remaining ranks are killed. After a clean stop they are about to end by themselves, and
    // with several machines rank 0 must keep the store up until the others have read the failure.
    const double grace = failure->status > 128 || !first_.is_one_machine() ? 5 : 0;
    for (const Stopwatch since; !children_.empty() && since.seconds() < grace;) poll();
    failure->raise();
  }

 private:
  struct Child {
    int rank = 0;
    File error_message;
  };

  void start_child(const RankInfo& info, const std::function<void(const Group&)>& work) {
    // The child writes its error message to this in-memory file, which the launcher reads once the child has ended.
    const int memory = ::memfd_create("error-message", 0);
    File error_message(memory < 0 ? nullptr : ::fdopen(memory, "w+"));
    const pid_t launcher = ::getpid();
    const pid_t process = error_message ? ::fork() : -1;
    if (process < 0) fail("cannot start rank {}: {}", info.rank, std::system_category().message(errno));
    if (process == 0) {
      // Have the kernel kill this child when the launcher dies. The second test catches a launcher that already has.
      if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != launcher) std::_Exit(1);
      if (info.rank != 0 && info.listening_socket >= 0) ::close(info.listening_socket);
      run_as_rank(info, work,
                  [&](const Failure& failure) { std::fputs(failure.message.c_str(), error_message.get()); });
    }
    children_[process] = {info.rank, std::move(error_message)};
  }

  /// Collects a child that has ended, and returns its failure if it had one. Sleeps briefly if none has ended.
  std::optional<Failure> poll() {
    // Pass a new stop signal on to the children, and remember it so that it is sent only once.
    if (pending_stop_signal() != passed_on_) signal_all(passed_on_ = pending_stop_signal());
    int status = 0;
    const auto ended = children_.extract(::waitpid(-1, &status, WNOHANG));
    if (!ended) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    if (!ended || status == 0) return std::nullopt;
    const Child& child = ended.mapped();
    if (WIFSIGNALED(status)) {
      return Failure{1, fmt::format("rank {} was killed by signal {} ({})", child.rank, WTERMSIG(status),
                                    ::strsignal(WTERMSIG(status)))};
    }
    std::string message(size_t{1} << 16, '\0');
    message.resize(std::max(0L, ::pread(::fileno(child.error_message.get()), message.data(), message.size(), 0)));
    return Failure{
        WEXITSTATUS(status),
        message.empty() ? fmt::format("rank {} ended with status {}", child.rank, WEXITSTATUS(status)) : message};
  }

  /// Posts a child's failure to the store, since a rank that was killed cannot post its own.
  void tell_other_machines(const Failure& failure) const {
    RankInfo visitor = first_;
    // Marking the store as external makes this process connect as a client, even on rank 0's machine.
    visitor.store_is_external = true;
    visitor.timeout = std::chrono::seconds(1);
    try {
      if (failure.status == 1) post_failure(*open_store(visitor), failure);
    } catch (const std::exception& error) {
      log_debug("the store is gone, which the other machines see for themselves: {}", plain_message(error));
    }
  }

  void signal_all(int signal) const {
    for (const auto& [process, child] : children_) ::kill(process, signal);
  }

  RankInfo first_;
  std::map<pid_t, Child> children_;
  int passed_on_ = 0;
};

}  // namespace

void run_ranks(const DistOptions& options, const std::function<void(const Group&)>& work) {
  const auto assigned = assigned_rank(options);
  const RankInfo info = assigned ? *assigned : first_local_rank(options);
  if (info.size == 1) {
    work(Group());
    return;
  }
  // c10d logs a stack trace for each failed connection, so its log is silenced unless the user asks for it.
  if (environment("TORCH_CPP_LOG_LEVEL").empty()) FLAGS_caffe2_log_level = c10::GLOG_FATAL;
  if (assigned) {
    run_as_rank(info, work, [caller = &current_observer()](const Failure& failure) {
      // Status 1 may be another rank's failure, which the caller's log has not seen. The watchdog's thread reports it.
      const ObserverScope scope(failure.status == 1 ? *caller : console());
      std::ignore = failure.report();
    });
  }
  Launcher launcher(info);
  launcher.start(work);
  launcher.supervise();
}

}  // namespace pathvg::dist
