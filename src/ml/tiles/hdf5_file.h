#pragma once

#include <highfive/H5File.hpp>

#include <mutex>

#include "base/core/files.h"

namespace pathvg::tiles {

/// The version of the attributes that pathvg adds to TRIDENT's layout.
inline constexpr int feature_file_version = 1;

/// While it lives, HDF5 prints no errors of its own, and no other thread of pathvg is in HDF5, which may have been
/// built without locks.
struct Hdf5Use {
  std::unique_lock<std::recursive_mutex> lock;
  HighFive::SilenceHDF5 silence;
};

/// Comes before any other use of HDF5.
[[nodiscard]] inline Hdf5Use use_hdf5_quietly() {
  static std::recursive_mutex mutex;
  [[maybe_unused]] static const bool is_prepared = [] {
    // After a file has failed to close, as on a full disk, HDF5's handler at exit crashes
    // (github.com/h5py/h5py/issues/914). Every file is closed before then, so the handler has nothing to do.
    H5dont_atexit();
    // Whatever matters arrives as an exception too.
    HighFive::register_logging_callback([](const auto&... /*message*/) {});
    return true;
  }();
  return {std::unique_lock(mutex), HighFive::SilenceHDF5(true)};
}

/// Opens a file without HDF5's own locks, which many network file systems refuse. pathvg never changes a file that has
/// its final name, so it needs none.
inline HighFive::File open_hdf5(const fs::path& path, HighFive::File::AccessMode mode) {
  struct WithoutLocks {
    static void apply(hid_t list) {
      H5Pset_file_locking(list, /*use_file_locking=*/false, /*ignore_when_disabled=*/true);
    }
  };
  HighFive::FileAccessProps access;
  access.add(WithoutLocks());
  return HighFive::File(path.string(), mode, access);
}

}  // namespace pathvg::tiles
