#pragma once

#include <sys/types.h>

#include "support/files.h"

namespace pathvg {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Outcome {
  int status = 0;  ///< Negative for a process that a signal killed.
  std::string out;
  std::string err;
  int64_t peak_kilobytes = 0;
};

/// A running command. Leading NAME=VALUE words set variables, and the project's programs are on its PATH.
class Process {
 public:
  explicit Process(const Words& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns once standard error holds the text.
  void await(const std::string& text) const;
  /// What it has written to standard output so far.
  [[nodiscard]] std::string output() const { return read_file(streams_ / "out"); }
  void signal(int number) const;
  [[nodiscard]] std::vector<pid_t> children() const;
  Outcome finish(double patience_seconds = 120);

 private:
  Scratch streams_;
  pid_t id_ = 0;
};

Outcome run(const Words& command);
/// Throws unless the status is 0.
Outcome run_well(const Words& command);
/// The message of a command that must end with status 2, one error and no stack trace.
std::string refusal(const Words& command);

/// Throws if the condition is still false after that long.
void wait_until(const std::function<bool()>& condition, double patience_seconds = 120);
bool is_alive(pid_t process);
std::string free_port();

}  // namespace pathvg
