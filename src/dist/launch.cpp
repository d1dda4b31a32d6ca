#include "pathvg/dist/launch.h"

#include <c10/util/Logging.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "pathvg/core/fail.h"
#include "pathvg/core/files.h"
#include "pathvg/core/log.h"
#include "pathvg/core/signals.h"
#include "pathvg/core/strings.h"
#include "rank.h"
#include "watchdog.h"

namespace pathvg {
namespace {

/// Starts this machine's ranks, passes stop signals on to them, and outlives them all.
class Launcher {
 public:
  explicit Launcher(Seat first) : first_(std::move(first)) {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  ~Launcher() {
    signal_all(SIGKILL);
    for (const auto& [process, child] : children_) ::waitpid(process, nullptr, 0);
  }

  void start(const std::function<void(const Group&)>& work) {
    if (first_.is_one_machine()) listen_on_loopback(first_);
    std::fflush(nullptr);
    for (int index = 0; index < first_.local_size; ++index) {
      Seat seat = first_;
      seat.rank += index;
      seat.local_rank = index;
      start_child(seat, work);
    }
    if (first_.listening_socket >= 0) ::close(first_.listening_socket);
    defer_stop_signals();
  }

  void supervise() {
    std::optional<Failure> failure;
    while (!children_.empty() && !failure) failure = poll();
    if (!failure) return;
    if (!first_.is_one_machine()) tell_other_machines(*failure);
    // After a clean stop the others are about to end, and across machines rank 0 must pass the word on.
    const double grace = failure->status > 128 || !first_.is_one_machine() ? 5 : 0;
    for (const Stopwatch since; !children_.empty() && since.seconds() < grace;) poll();
    failure->raise();
  }

 private:
  struct Child {
    int rank = 0;
    File last_words;
  };

  void start_child(const Seat& seat, const std::function<void(const Group&)>& work) {
    const int memory = ::memfd_create("last-words", 0);
    File last_words(memory < 0 ? nullptr : ::fdopen(memory, "w+"));
    const pid_t launcher = ::getpid();
    const pid_t process = last_words ? ::fork() : -1;
    if (process < 0) fail("cannot start rank {}: {}", seat.rank, std::system_category().message(errno));
    if (process == 0) {
      if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != launcher) std::_Exit(1);
      if (seat.rank != 0 && seat.listening_socket >= 0) ::close(seat.listening_socket);
      live_as_rank(seat, work, [&](const Failure& failure) { std::fputs(failure.message.c_str(), last_words.get()); });
    }
    children_[process] = {seat.rank, std::move(last_words)};
  }

  /// The failure of a child that has ended, if one has.
  std::optional<Failure> poll() {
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
    message.resize(std::max(0L, ::pread(::fileno(child.last_words.get()), message.data(), message.size(), 0)));
    return Failure{
        WEXITSTATUS(status),
        message.empty() ? fmt::format("rank {} ended with status {}", child.rank, WEXITSTATUS(status)) : message};
  }

  /// A killed rank cannot post its own verdict.
  void tell_other_machines(const Failure& failure) const {
    Seat visitor = first_;
    visitor.store_is_external = true;
    visitor.timeout = std::chrono::seconds(1);
    try {
      if (failure.status == 1) post_verdict(*open_store(visitor), failure);
    } catch (const std::exception& error) {
      logger().debug("the store is gone, which the other machines see for themselves: {}", plain_message(error));
    }
  }

  void signal_all(int signal) const {
    for (const auto& [process, child] : children_) ::kill(process, signal);
  }

  Seat first_;
  std::map<pid_t, Child> children_;
  int passed_on_ = 0;
};

}  // namespace

void run_ranks(const DistOptions& options, const std::function<void(const Group&)>& work) {
  const auto assigned = assigned_seat(options);
  const Seat seat = assigned ? *assigned : first_seat(options);
  if (seat.size == 1) {
    work(Group());
    return;
  }
  // c10d logs a stack trace for each failed connection.
  if (environment("TORCH_CPP_LOG_LEVEL").empty()) FLAGS_caffe2_log_level = c10::GLOG_FATAL;
  if (assigned) live_as_rank(seat, work, [](const Failure& failure) { std::ignore = failure.report(); });
  Launcher launcher(seat);
  launcher.start(work);
  launcher.supervise();
}

}  // namespace pathvg
