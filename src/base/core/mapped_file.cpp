#include "base/core/mapped_file.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "base/core/fail.h"

namespace pathvg {

MappedFile::MappedFile(const fs::path& path) {
  const File file = open_input(path);
  size_ = fs::file_size(path);
  if (size_ == 0) refuse("{}: the file is empty", path.string());
#ifdef PATHVG_FUZZING
  // AddressSanitizer catches a read past the end of a heap block, but not past the end of a mapped file.
  memory_.reset(static_cast<char*>(std::malloc(size_)), std::free);
  if (std::fread(memory_.get(), 1, size_, file.get()) != size_) std::abort();
#else
  void* memory = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, ::fileno(file.get()), 0);
  if (memory == MAP_FAILED) fail("{}: cannot be mapped: {}", path.string(), std::strerror(errno));
  memory_.reset(static_cast<char*>(memory), [size = size_](char* start) { ::munmap(start, size); });
#endif
}

}  // namespace pathvg
