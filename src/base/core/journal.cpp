#include "base/core/journal.h"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <system_error>

#include "base/core/fail.h"
#include "base/core/log.h"

namespace pathvg {

JournalWriter::JournalWriter(fs::path path) : path_(std::move(path)), file_(path_, std::ios::app) {
  char last = '\n';
  std::ifstream(path_).seekg(-1, std::ios::end).get(last);
  if (last != '\n') file_ << '\n';
}

void JournalWriter::add(const Json& row) {
  if (!(file_ << json_line(row) << std::flush))
    fail("{}: cannot write: {}", path_.string(), std::system_category().message(errno));
}

void JournalWriter::sync() const {
  // Some network and FUSE file systems cannot sync, and say so with EINVAL.
  if (::fsync(::fileno(open_input(path_).get())) != 0 && errno != EINVAL)
    fail("{}: cannot write: {}", path_.string(), std::system_category().message(errno));
}

void read_journal(const fs::path& path, const std::function<void(const Json&, size_t)>& visit) {
  open_input(path);
  std::ifstream file(path);
  std::string line;
  for (size_t number = 1; std::getline(file, line); ++number) {
    try {
      if (const Json row = parse_json(line); row.is_object()) visit(row, number);
    } catch (const InputError& error) {
      log_debug("{}:{}: is skipped: {}", path.string(), number, error.what());
    }
  }
}

}  // namespace pathvg
