#pragma once

#include <string_view>
#include <vector>

namespace pathvg::review {

struct WebFile {
  std::string_view name;
  std::string_view contents;
};

/// The files of web/, which CMake copies into the program so that it can be installed as one file.
inline std::vector<WebFile> web_files() {
  return {
#include "review_files.inc"
  };
}

}  // namespace pathvg::review
