#pragma once

#include "base/core/files.h"
#include "base/net/http.h"

namespace pathvg::net {

struct Download {
  HttpRequest request;
  std::string label;
  uint64_t size = 0;     ///< The file's size in bytes; 0 if unknown.
  std::string checksum;  ///< A SHA-256 or a git blob's SHA-1, in hexadecimal.
};

/// Downloads into `target`.incomplete, continuing from any bytes already there. The file is renamed to `target` only
/// once its checksum matches.
void download_checked(const Download& download, const fs::path& target);

}  // namespace pathvg::net
