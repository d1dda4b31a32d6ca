#include "base/net/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <set>

#include "base/core/fail.h"
#include "base/core/progress.h"
#include "base/core/strings.h"

namespace pathvg::net {
namespace {

struct ZipEntry {
  std::string name;  // The base name, without its folders.
  uintmax_t size = 0;
};

class ZipReader {
 public:
  explicit ZipReader(const fs::path& path) : zip_(archive_read_new(), archive_read_free) {
    archive_read_support_format_zip_seekable(zip_.get());
    check(archive_read_open_filename(zip_.get(), path.c_str(), size_t{1} << 16));
  }

  /// Moves to the next file, skipping folders and the hidden files that archivers add.
  std::optional<ZipEntry> next() {
    for (archive_entry* entry = nullptr; check(archive_read_next_header(zip_.get(), &entry)) != ARCHIVE_EOF;) {
      if (archive_entry_pathname(entry) == nullptr) refuse("a file's name is not ASCII; unpack the archive by hand");
      std::string path = archive_entry_pathname(entry);
      std::ranges::replace(path, '\\', '/');
      const std::vector<std::string> parts = split(path, '/');
      if (parts.empty() || path.starts_with('/') || std::ranges::count(parts, "..") > 0)
        refuse("\"{}\" would lie outside its folder", path);
      if (archive_entry_filetype(entry) == AE_IFDIR || parts.back().empty() || parts.back().starts_with('.')) continue;
      if (archive_entry_filetype(entry) != AE_IFREG) refuse("\"{}\" is a link or a device, not a file", path);
      return ZipEntry{parts.back(), static_cast<uintmax_t>(archive_entry_size(entry))};
    }
    return std::nullopt;
  }

  void extract(const ZipEntry& entry, const fs::path& folder) {
    AtomicFile file(folder / entry.name);
    std::vector<char> buffer(size_t{1} << 16);
    for (uintmax_t written = 0;;) {
      const la_ssize_t count = archive_read_data(zip_.get(), buffer.data(), buffer.size());
      if (count == 0) break;
      written += count;
      if (count < 0 || written > entry.size) refuse("{} is damaged", entry.name);
      file.write({buffer.data(), static_cast<size_t>(count)});
    }
    file.commit();
  }

 private:
  int check(int status) {
    if (status >= ARCHIVE_WARN) return status;
    const char* cause = archive_error_string(zip_.get());
    refuse("cannot be read as a zip archive: {}", cause != nullptr ? cause : "it is damaged");
  }

  std::unique_ptr<archive, decltype(&archive_read_free)> zip_;
};

bool is_unpacked(const ZipEntry& entry, const fs::path& folder) {
  std::error_code absent;
  // On an error file_size returns the largest uintmax_t, so a missing file does not match.
  return fs::file_size(folder / entry.name, absent) == entry.size;
}

size_t check_entries(const fs::path& archive, const fs::path& folder, uintmax_t most_bytes) {
  uintmax_t allowed = most_bytes;
  std::set<std::string> names;
  uintmax_t room = fs::space(folder).available;
  for (ZipReader zip(archive); const auto entry = zip.next();) {
    if (!names.insert(entry->name).second) refuse("holds two files called {}", entry->name);
    if (entry->size > allowed) refuse("unpacks to more than the limit of {} GB", most_bytes / 1'000'000'000);
    allowed -= entry->size;
    if (is_unpacked(*entry, folder)) continue;
    if (fs::exists(folder / entry->name))
      refuse("{} exists, differs from the archive's, and would be replaced; move it away",
             (folder / entry->name).string());
    if (entry->size > room) refuse("unpacks to more than the free space of {}", folder.string());
    room -= entry->size;
  }
  return names.size();
}

}  // namespace

size_t unpack_flat(const fs::path& archive, const fs::path& folder, uintmax_t most_bytes) {
  make_folder(folder);
  AtomicFile::remove_leftovers(folder);
  return within(archive.filename().string(), [&] {
    const size_t count = check_entries(archive, folder, most_bytes);
    Progress progress({"unpacking", "files", static_cast<int64_t>(count)});
    ZipReader zip(archive);
    for (int64_t done = 1; const auto entry = zip.next(); ++done) {
      if (!is_unpacked(*entry, folder)) zip.extract(*entry, folder);
      progress.update(done);
    }
    return count;
  });
}

}  // namespace pathvg::net
