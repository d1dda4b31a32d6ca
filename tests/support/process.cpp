#include "support/process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "base/core/fail.h"
#include "base/core/progress.h"
#include "base/core/strings.h"

namespace pathvg {
namespace {

/// The parent of a process; 0 if it has ended.
pid_t parent_of(pid_t process) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
  const Words fields = split(line.substr(line.rfind(')') + 1), ' ');
  return fields.size() < 3 || fields[1] == "Z" ? 0 : std::stoi(fields[2]);
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Words& command) {
  // Offline unless a test says otherwise, and never through a proxy.
  Words words =
      Words{"env", fmt::format("PATH={}:{}", PATHVG_BIN_DIR, environment("PATH")), "HF_HUB_OFFLINE=1", "no_proxy=*"} +
      command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, streams_.write("out", "").c_str(), O_WRONLY | O_APPEND,
                                     0);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, streams_.write("err", "").c_str(), O_WRONLY | O_APPEND,
                                     0);
  const int error = ::posix_spawnp(&id_, "env", &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start {}", command[0]);
}

Process::~Process() {
  if (id_ == 0) return;
  signal(SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void Process::await(const std::string& text) const {
  wait_until([&] {
    const bool alive = is_alive(id_);
    const std::string log = read_file(streams_ / "err");
    if (log.find(text) != std::string::npos) return true;
    if (!alive) fail("it ended without saying \"{}\":\n{}", text, log);
    return false;
  });
}

void Process::signal(int number) const { ::kill(id_, number); }

std::vector<pid_t> Process::children() const {
  std::vector<pid_t> found;
  for (const std::string& name : names_in("/proc")) {
    if (std::isdigit(name[0]) != 0 && parent_of(std::stoi(name)) == id_) found.push_back(std::stoi(name));
  }
  std::ranges::sort(found);
  return found;
}

Outcome Process::finish(double patience_seconds) {
  int status = 0;
  rusage usage{};
  wait_until([&] { return ::wait4(id_, &status, WNOHANG, &usage) == id_; }, patience_seconds);
  id_ = 0;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): the C library's own layout.
  const int64_t peak_kilobytes = usage.ru_maxrss;
  return {WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), read_file(streams_ / "out"),
          read_file(streams_ / "err"), peak_kilobytes};
}

Outcome run(const Words& command) { return Process(command).finish(); }

Outcome run_well(const Words& command) {
  Outcome outcome = run(command);
  if (outcome.status != 0) fail("status {}:\n{}", outcome.status, outcome.err);
  return outcome;
}

std::string refusal(const Words& command) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 2) << outcome.err;
  const size_t start = std::min(outcome.err.find("error: "), outcome.err.size());
  std::string message = outcome.err.substr(start);
  EXPECT_THAT(message, AllOf(Not(HasSubstr("\nerror: ")), Not(HasSubstr("frame #"))));
  return message;
}

void wait_until(const std::function<bool()>& condition, double patience_seconds) {
  for (const Stopwatch waited; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (waited.seconds() > patience_seconds) fail("gave up waiting");
  }
}

bool is_alive(pid_t process) { return parent_of(process) != 0; }

std::string free_port() {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
  if (probe < 0 || ::bind(probe, generic, size) != 0 || ::getsockname(probe, generic, &size) != 0) fail("no free port");
  ::close(probe);
  return std::to_string(ntohs(address.sin_port));
}

}  // namespace pathvg
