#include "base/core/digest.h"

#include <openssl/evp.h>

#include <array>
#include <span>

#include "base/core/fail.h"

namespace pathvg {
namespace {

/// Hashes the bytes of `start`, followed by all of `file` if that is not null.
std::string hex_digest(const EVP_MD* kind, std::string_view start, std::FILE* file) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(), &EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), kind);
  EVP_DigestUpdate(hash.get(), start.data(), start.size());
  for (std::vector<char> buffer(size_t{1} << 16); file != nullptr && std::feof(file) == 0;) {
    EVP_DigestUpdate(hash.get(), buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file));
    if (std::ferror(file) != 0) fail("a file cannot be read: {}", std::system_category().message(errno));
  }
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  EVP_DigestFinal(hash.get(), digest.data(), &length);
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(length), ""));
}

}  // namespace

std::string sha1(std::string_view bytes) { return hex_digest(EVP_sha1(), bytes, nullptr); }

std::string sha256(std::string_view bytes) { return hex_digest(EVP_sha256(), bytes, nullptr); }

std::string file_sha256(const fs::path& path) { return hex_digest(EVP_sha256(), "", open_input(path).get()); }

std::string sampled_digest(const fs::path& path) {
  constexpr uintmax_t blocks = 64;
  const File file = open_input(path);
  const uintmax_t size = fs::file_size(path);
  const uintmax_t step = (size + blocks - 1) / blocks;
  std::string sample = std::to_string(size);
  std::string block(std::min<uintmax_t>(step, 1 << 16), '\0');
  for (uintmax_t start = 0; start < size; start += step) {
    std::fseek(file.get(), static_cast<long>(start), SEEK_SET);
    sample.append(block, 0, std::fread(block.data(), 1, block.size(), file.get()));
  }
  return sha256(sample).substr(0, 16);
}

std::string git_blob_sha1(const fs::path& path) {
  return hex_digest(EVP_sha1(), fmt::format("blob {}", fs::file_size(path)) + '\0', open_input(path).get());
}

std::string base64(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()), reinterpret_cast<const uint8_t*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

}  // namespace pathvg
