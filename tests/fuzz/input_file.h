#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

#include "base/core/files.h"
#include "base/core/observer.h"
#include "pathvg/core/error.h"

namespace pathvg {

/// The path of a file in memory that holds these bytes until the next call.
inline std::string input_file(const uint8_t* data, size_t size) {
  static const int file = ::memfd_create("input", 0);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

/// Writes the bytes under a name, for a reader that goes by a file's extension or its neighbours.
inline fs::path named_input(const std::string& name, std::string_view bytes) {
  fs::path path = fs::temp_directory_path() / ("pathvg-fuzz-" + std::to_string(::getpid())) / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

/// Runs a reader in silence. It may refuse its input, and must not fail in any other way.
template <class Read>
void try_reading(const Read& read) try {
  Observer silent;
  const ObserverScope observing(silent);
  read();
} catch (const InputError&) {
  return;
}

}  // namespace pathvg
