#include "pathvg/core/journal.h"

#include <system_error>
#include <tuple>

#include "pathvg/core/fail.h"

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

void read_journal(const fs::path& path, const std::function<void(const Json&, size_t)>& visit) {
  std::ignore = read_jsonl(path, visit);
}

}  // namespace pathvg
