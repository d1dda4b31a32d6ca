#pragma once

#include <memory>
#include <string_view>

#include "base/core/files.h"

namespace pathvg {

/// A file's bytes, mapped copy-on-write, so that only the pages that are used get read. Copies share the mapping.
class MappedFile {
 public:
  /// Refuses an empty file.
  explicit MappedFile(const fs::path& path);

  [[nodiscard]] char* data() const { return memory_.get(); }
  [[nodiscard]] std::string_view bytes() const { return {memory_.get(), size_}; }

 private:
  std::shared_ptr<char> memory_;
  size_t size_ = 0;
};

}  // namespace pathvg
