#pragma once

#include "base/core/files.h"

namespace pathvg {

// Every function here returns its digest as lower-case hexadecimal text.
std::string sha1(std::string_view bytes);
std::string sha256(std::string_view bytes);
std::string file_sha256(const fs::path& path);
/// A digest of a file's size, and of 64 blocks spread over it. It tells different scans apart, is the same for a copy,
/// and is quick for a file of any size. It can miss a small edit to a file of over 4 MB.
std::string sampled_digest(const fs::path& path);

/// The SHA-1 by which git, and so the Hugging Face hub, names a small file.
std::string git_blob_sha1(const fs::path& path);

/// Encodes bytes as text, for a data address.
std::string base64(const std::string& bytes);

}  // namespace pathvg
