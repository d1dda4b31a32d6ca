#include "base/core/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <random>
#include <set>

#include "base/core/fail.h"
#include "base/core/strings.h"

namespace pathvg {
namespace {

constexpr std::string_view temporary_extension = ".pathvg-partial";

/// Makes a rename durable. Errors are ignored, since some network file systems cannot sync a folder, and at worst a
/// crash then leaves the earlier file.
void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

fs::path folder_of_temporary(fs::path temporary) {
  return temporary.replace_extension(".folder").concat(temporary_extension);
}

/// On a file system without locks, a writer is taken to be gone.
bool has_living_writer(const fs::path& temporary) {
  const File file(std::fopen(temporary.c_str(), "rbe"));
  return file && ::flock(::fileno(file.get()), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool is_first_write_in(const fs::path& folder) {
  static std::mutex mutex;
  static std::set<fs::path> seen;
  const std::scoped_lock lock(mutex);
  return seen.insert(folder).second;
}

}  // namespace

File open_input(const fs::path& path) {
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) refuse("{}: cannot be read: {}", path.string(), std::strerror(errno));
  if (!fs::is_regular_file(path)) refuse("{}: is not a regular file", path.string());
  return file;
}

void require_readable(const fs::path& path) {
  if (!fs::is_directory(path)) open_input(path);
}

std::string read_file(const fs::path& path) {
  const File file = open_input(path);
  std::string bytes(fs::file_size(path), '\0');
  if (std::fread(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) {
    fail("{}: reading stopped early", path.string());
  }
  return bytes;
}

std::string read_start(const fs::path& path, size_t count) {
  std::string start(count, '\0');
  start.resize(std::fread(start.data(), 1, start.size(), open_input(path).get()));
  return start;
}

bool starts_like(const fs::path& file, std::string_view text) {
  std::error_code unreachable;
  return fs::is_regular_file(file, unreachable) && read_start(file, 4096).find(text) != std::string::npos;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) refuse("{}: cannot be made a folder: {}", folder.string(), error.message());
}

std::vector<fs::path> files_in(const fs::path& folder, const std::vector<std::string>& extensions) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const bool fits = std::ranges::count(extensions, ascii_lower(entry.path().extension().string())) > 0;
    if (fits && !entry.is_directory() && !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path());
  }
  if (error) refuse("{}: cannot be read: {}", folder.string(), error.message());
  if (files.empty()) refuse("{}: holds no file that ends in {}", folder.string(), fmt::join(extensions, ", "));
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> files_under(const fs::path& folder, const std::vector<std::string>& extensions) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error), end;
       entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::ranges::count(extensions, ascii_lower(entry->path().extension().string())) > 0 &&
               !entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  if (error) refuse("{}: cannot be read: {}", folder.string(), error.message());
  std::ranges::sort(files);
  return files;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  if (fs::exists(path_) && !fs::is_regular_file(path_)) {
    refuse("{}: is not a regular file; name a file to write", path_.string());
  }
  make_folder(path_.parent_path());
  if (is_first_write_in(path_.parent_path())) remove_leftovers(path_.parent_path());
  // Another process may take the file for a leftover in the moment before it is locked.
  for (int attempt = 0; attempt < 5 && (attempt == 0 || !fs::exists(temporary_)); ++attempt) {
    temporary_ = fmt::format("{}.{:08x}{}", path_.string(), std::random_device()(), temporary_extension);
    file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
    if (!file_) fail_with_errno();
    ::flock(::fileno(file_.get()), LOCK_EX);
  }
}

AtomicFile::~AtomicFile() {
  std::error_code already_gone;
  fs::remove_all(temporary_folder(), already_gone);
  fs::remove(temporary_, already_gone);
}

fs::path AtomicFile::temporary_folder() const { return folder_of_temporary(temporary_); }

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail_with_errno();
}

void AtomicFile::commit() {
  if (std::fflush(file_.get()) != 0 || ::fsync(::fileno(file_.get())) != 0) fail_with_errno();
  if (std::rename(temporary_.c_str(), path_.c_str()) != 0) fail_with_errno();
  file_.reset();
  sync_folder(path_.parent_path());
}

void AtomicFile::remove_leftovers(const fs::path& folder) {
  std::error_code not_ours;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, not_ours)) {
    if (entry.path().extension() != temporary_extension) continue;
    // A temporary folder is in use for as long as its file is.
    const fs::path file = entry.is_directory(not_ours)
                              ? fs::path(entry.path()).replace_extension().replace_extension(temporary_extension)
                              : entry.path();
    if (!has_living_writer(file)) fs::remove_all(entry.path(), not_ours);
  }
}

void AtomicFile::fail_with_errno() const {
  fail("{}: cannot be written: {}; any earlier version is unchanged", path_.string(), std::strerror(errno));
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

bool write_if_absent(const fs::path& path, std::string_view bytes) {
  if (fs::is_symlink(path) || fs::exists(path))
    return fs::is_regular_file(path) && fs::file_size(path) == bytes.size() && read_file(path) == bytes;
  write_file(path, bytes);
  return true;
}

void flush_standard_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) fail("cannot write to standard output");
}

void refuse_same_file(const fs::path& input, const fs::path& output) {
  if (std::error_code absent; fs::equivalent(input, output, absent))
    refuse("{}: is both read and written; name another output file", output.string());
}

FileLock::FileLock(const fs::path& path) {
  make_folder(path.parent_path());
  file_.reset(std::fopen(path.c_str(), fs::is_directory(path) ? "re" : "ae"));
  if (!file_) fail("{}: cannot be written: {}", path.string(), std::strerror(errno));
}

bool FileLock::try_lock() { return ::flock(::fileno(file_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void FileLock::lock() {
  while (::flock(::fileno(file_.get()), LOCK_EX) != 0 && errno == EINTR) {
  }
}

bool FileLock::is_on(const fs::path& path) const {
  struct stat held{};
  struct stat named{};
  return ::fstat(::fileno(file_.get()), &held) == 0 && ::stat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

}  // namespace pathvg
