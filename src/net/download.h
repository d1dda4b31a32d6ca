#pragma once

#include "http.h"
#include "pathvg/core/files.h"

namespace pathvg {

struct Download {
  HttpRequest request;
  std::string label;
  uint64_t size = 0;     ///< 0 if unknown.
  std::string checksum;  ///< Hexadecimal: a SHA-256, or a git blob's SHA-1.
};

/// Continues `target`.incomplete, checks it, and only then gives it its name.
void download_checked(const Download& download, const fs::path& target);

}  // namespace pathvg
