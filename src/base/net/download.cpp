#include "base/net/download.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/progress.h"
#include "base/net/retry.h"

namespace pathvg::net {
namespace {

uint64_t size_or_zero(const fs::path& path) { return fs::exists(path) ? fs::file_size(path) : 0; }

void fetch_rest(const Download& download, const fs::path& partial) {
  const auto check_write = [&](bool succeeded) {
    if (!succeeded) fail("{}: cannot be written: {}", partial.string(), std::strerror(errno));
  };
  HttpRequest request = download.request;
  request.first_byte = size_or_zero(partial);
  if (download.size > 0 && request.first_byte >= download.size) return;
  const File file(std::fopen(partial.c_str(), "abe"));
  check_write(file != nullptr);

  const auto megabytes = [](uint64_t bytes) { return static_cast<int64_t>(bytes / 1'000'000); };
  Progress progress({.label = download.label,
                     .unit = "MB",
                     .total = megabytes(download.size),
                     .done = megabytes(request.first_byte)});
  uint64_t written = request.first_byte;
  bool first_piece = true;
  const HttpResponse response = http_get(request, [&](long code, std::string_view piece) {
    if (code != 200 && code != 206) return;
    if (std::exchange(first_piece, false) && code == 200) {  // 200 sends the whole file, so start again.
      check_write(::ftruncate(::fileno(file.get()), 0) == 0);
      written = 0;
    }
    written += piece.size();
    if (download.size > 0 && written > download.size) fail("{}: is longer than the server announced", request.shown());
    check_write(std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size());
    progress.update(megabytes(written));
  });
  check_write(std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0);
  // 416 means that there is nothing after the bytes that we have. The checksum then decides whether they are right.
  if (response.status == 200 || response.status == 206 || response.status == 416) return;
  const std::string problem = fmt::format("{}: HTTP {}", request.shown(), response.status);
  throw_if_busy(response, problem);
  fail("{}; run the command again to continue the download", problem);
}

}  // namespace

void download_checked(const Download& download, const fs::path& target) {
  const fs::path partial = target.string() + ".incomplete";
  make_folder(target.parent_path());
  uint64_t furthest = size_or_zero(partial);
  const auto got_further = [&] {
    const uint64_t before = std::exchange(furthest, std::max(furthest, size_or_zero(partial)));
    return furthest > before;
  };
  with_retries({.made_progress = got_further, .advice = "run the command again to continue the download"},
               [&] { fetch_rest(download, partial); });
  // A SHA-1 has 40 hexadecimal digits, and a SHA-256 has 64.
  if ((download.checksum.size() == 40 ? git_blob_sha1(partial) : file_sha256(partial)) != download.checksum) {
    fs::remove(partial);
    fail("{}: the download does not match its checksum and was removed; run the command again",
         download.request.shown());
  }
  fs::rename(partial, target);
}

}  // namespace pathvg::net
