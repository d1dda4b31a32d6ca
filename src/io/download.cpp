#include "download.h"

#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <span>
#include <thread>

#include "pathvg/core/fail.h"
#include "pathvg/core/log.h"
#include "pathvg/core/progress.h"

namespace pathvg {
namespace {

constexpr int max_fruitless_attempts = 3;

std::string file_checksum(const fs::path& path, bool git_blob) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(), &EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), git_blob ? EVP_sha1() : EVP_sha256());
  if (git_blob) {
    const std::string header = fmt::format("blob {}", fs::file_size(path));
    EVP_DigestUpdate(hash.get(), header.c_str(), header.size() + 1);
  }
  const File file = open_input(path);
  std::vector<char> buffer(size_t{1} << 20);
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    EVP_DigestUpdate(hash.get(), buffer.data(), count);
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  EVP_DigestFinal(hash.get(), digest.data(), &length);
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(length), ""));
}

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
  Progress progress({download.label, "MB", megabytes(download.size), megabytes(request.first_byte)});
  uint64_t written = request.first_byte;
  bool first_piece = true;
  const long status = http_get(request, [&](long code, std::string_view piece) {
    if (code != 200 && code != 206) return;
    if (std::exchange(first_piece, false) && code == 200) {  // The whole file, whatever was asked for.
      check_write(::ftruncate(::fileno(file.get()), 0) == 0);
      written = 0;
    }
    written += piece.size();
    if (download.size > 0 && written > download.size) fail("{}: is longer than the server announced", request.url);
    check_write(std::fwrite(piece.data(), 1, piece.size(), file.get()) == piece.size());
    progress.update(megabytes(written));
  });
  check_write(std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0);
  // 416: there is nothing after the bytes that we have, and the checksum will judge those.
  if (status != 200 && status != 206 && status != 416)
    throw NetworkError(fmt::format("{}: HTTP {}", request.url, status));
}

}  // namespace

void download_checked(const Download& download, const fs::path& target) {
  const fs::path partial = target.string() + ".incomplete";
  make_folder(target.parent_path());
  uint64_t furthest = size_or_zero(partial);
  for (int fruitless = 0;;) {
    try {
      fetch_rest(download, partial);
      break;
    } catch (const NetworkError& error) {
      fruitless = size_or_zero(partial) > furthest ? 0 : fruitless + 1;
      furthest = std::max(furthest, size_or_zero(partial));
      if (fruitless == max_fruitless_attempts) fail("{}; run the command again to continue the download", error.what());
      logger().warn("{}; trying again", error.what());
      std::this_thread::sleep_for(std::chrono::seconds(fruitless));
    }
  }
  if (file_checksum(partial, download.checksum.size() == 40) != download.checksum) {
    fs::remove(partial);
    fail("{}: the download does not match its checksum and was removed; run the command again", download.request.url);
  }
  fs::rename(partial, target);
}

}  // namespace pathvg
