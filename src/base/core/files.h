#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace pathvg {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

/// Opens a file for reading. Refuses a path that is not a readable file, and gives the system's reason.
File open_input(const fs::path& path);
std::string read_file(const fs::path& path);

/// The first `count` bytes of a file, or all of a shorter one.
std::string read_start(const fs::path& path, size_t count);

/// Makes the folder and its parents; the empty path is the working folder.
void make_folder(const fs::path& folder);

/// Lists, in sorted order, the files directly in `folder` that have one of the extensions in any letter case. Hidden
/// files are left out. Refuses a folder that has no such file.
std::vector<fs::path> files_in(const fs::path& folder, const std::vector<std::string>& extensions);
/// The same with the subfolders that are not hidden, except that there may be no such file.
std::vector<fs::path> files_under(const fs::path& folder, const std::vector<std::string>& extensions);

/// A file that appears whole, on commit(), or not at all. What was there before stays until then. A process's first
/// such file in a folder clears away the temporary files that killed writers left there.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();
  /// The file's path until commit(), for a library that writes to a path itself.
  [[nodiscard]] const fs::path& temporary() const { return temporary_; }

  /// A path for a temporary folder, which is removed with this object, or with this file's leftovers.
  [[nodiscard]] fs::path temporary_folder() const;

  /// Removes the temporary files that killed writers left in a folder. A living writer holds a lock on its own.
  static void remove_leftovers(const fs::path& folder);

 private:
  [[noreturn]] void fail_with_errno() const;

  fs::path path_;
  fs::path temporary_;
  File file_;
};

void write_file(const fs::path& path, std::string_view bytes);

/// Writes a new file, and leaves an existing one alone. Returns whether the path now holds these bytes.
[[nodiscard]] bool write_if_absent(const fs::path& path, std::string_view bytes);

/// Throws if anything that was printed to standard output could not be written.
void flush_standard_output();

/// Refuses to write over a file that is being read.
void refuse_same_file(const fs::path& input, const fs::path& output);

/// An advisory lock on a file or a folder, which the kernel releases however the process ends.
class FileLock {
 public:
  explicit FileLock(const fs::path& path);
  /// Returns false if another process holds the lock. On a file system without locks, it returns true.
  bool try_lock();
  void lock();
  /// Whether the path still leads to the file that was opened.
  [[nodiscard]] bool is_on(const fs::path& path) const;

 private:
  File file_;
};

/// Whether a file exists, and has this text near its start.
bool starts_like(const fs::path& file, std::string_view text);

/// Refuses a path that is neither a folder nor a readable file.
void require_readable(const fs::path& path);

}  // namespace pathvg
