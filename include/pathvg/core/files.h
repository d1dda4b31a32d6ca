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

/// Refuses, with the system's reason, what is not a readable file.
File open_input(const fs::path& path);
std::string read_file(const fs::path& path);

/// Makes the folder and its parents; the empty path is the working folder.
void make_folder(const fs::path& folder);

/// The folder's own files that have one of the extensions in any letter case, sorted, and without hidden ones.
std::vector<fs::path> files_in(const fs::path& folder, const std::vector<std::string>& extensions);

/// A file that appears whole, on commit(), or not at all. What was there before stays until then.
class AtomicFile {
 public:
  explicit AtomicFile(fs::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();
  /// Where the file is until then, for a library that writes by name.
  [[nodiscard]] const fs::path& temporary() const { return temporary_; }

  /// Removes what killed writers left in a folder. The caller must be its only writer.
  static void remove_leftovers(const fs::path& folder);

 private:
  [[noreturn]] void fail_with_errno() const;

  fs::path path_;
  fs::path temporary_;
  File file_;
};

void write_file(const fs::path& path, std::string_view bytes);

/// Writes a new file, and leaves an existing one alone. Returns whether the path now holds these bytes.
[[nodiscard]] bool write_unless_taken(const fs::path& path, std::string_view bytes);

/// An advisory lock, which the kernel releases however the process ends.
class FileLock {
 public:
  explicit FileLock(const fs::path& path);
  /// False if another process holds it. On a file system without locks, true.
  bool try_lock();
  void lock();

 private:
  File file_;
};

}  // namespace pathvg
