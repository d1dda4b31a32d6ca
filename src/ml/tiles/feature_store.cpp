#include "ml/tiles/feature_store.h"

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "ml/tensors/safetensors.h"

namespace pathvg::tiles {
namespace {

/// The number is the format's version.
constexpr std::string_view store_prefix = "pathvg-features-1-";
constexpr const char* store_lock = "pathvg-features.lock";
/// This file records the number of bytes in use, so that adding a tile need not measure every folder.
constexpr const char* store_ledger = "pathvg-features.bytes";
constexpr uintmax_t header_allowance = 1024;

uintmax_t bytes_in(const fs::path& folder) {
  uintmax_t bytes = 0;
  for (const auto& entry : fs::directory_iterator(folder)) bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

}  // namespace

FeatureStore::FeatureStore(fs::path root, const std::string& key, uintmax_t cap_bytes, fs::file_time_type run_start)
    : root_(std::move(root)),
      folder_(root_ / fmt::format("{}{:.32}", store_prefix, key)),
      cap_(cap_bytes),
      run_start_(run_start) {
  make_folder(root_);
  unless_disk_fails([&] { open(); });
}

void FeatureStore::unless_disk_fails(const std::function<void()>& write) try {
  write();
} catch (const std::runtime_error& error) {
  is_full_ = true;
  log_warning("{}; the search goes on, and stores no more features", error.what());
}

void FeatureStore::open() {
  FileLock lock(root_ / store_lock);
  lock.lock();
  make_folder(folder_);
  AtomicFile::remove_leftovers(folder_);
  for (uintmax_t kept = 0; const auto& file : fs::directory_iterator(folder_)) {  // The cap may have shrunk.
    kept += file.is_regular_file() ? file.file_size() : 0;
    if (kept > cap_) fs::remove(file);
  }
  fs::last_write_time(folder_, fs::file_time_type::clock::now());
  write_file(root_ / store_ledger, std::to_string(make_room(0)));
}

fs::path FeatureStore::file_of(const slide::Tile& tile) const { return folder_ / (tile.name() + ".safetensors"); }

uintmax_t FeatureStore::make_room(uintmax_t wanted) const {
  uintmax_t used = 0;
  std::multimap<fs::file_time_type, fs::path> others;
  for (const auto& entry : fs::directory_iterator(root_)) {
    if (!entry.is_directory() || !entry.path().filename().string().starts_with(store_prefix)) continue;
    used += bytes_in(entry.path());
    if (entry.path() != folder_) others.emplace(entry.last_write_time(), entry.path());
  }
  for (const auto& [time, folder] : others) {
    if (used + wanted <= cap_ || time >= run_start_) break;
    used -= bytes_in(folder);
    fs::remove_all(folder);
  }
  return used;
}

std::optional<TensorMap> FeatureStore::find(const slide::Tile& tile, const std::vector<std::string>& names,
                                            at::Device device) const {
  if (!fs::exists(file_of(tile))) return {};
  try {
    const TensorMap stored = tensors::read_safetensors(file_of(tile)).tensors;
    TensorMap features;
    for (const std::string& name : names) {
      if (!stored.contains(name)) refuse("{}: lacks {}", file_of(tile).string(), name);
      features[name] = stored.at(name).to(device);
    }
    return features;
  } catch (const InputError& error) {
    log_warning("{}; computing them again", error.what());
    return {};
  }
}

void FeatureStore::add(const slide::Tile& tile, const TensorMap& features) {
  if (!is_full_) unless_disk_fails([&] { store(tile, features); });
}

void FeatureStore::store(const slide::Tile& tile, const TensorMap& features) {
  const tensors::Safetensors contents{features, {}};
  uintmax_t bytes = header_allowance;
  for (const auto& [name, tensor] : contents.tensors) bytes += tensor.nbytes();

  FileLock lock(root_ / store_lock);
  lock.lock();
  // A damaged ledger counts as infinite, which makes make_room() measure the folders again.
  const double noted = parse_number(read_file(root_ / store_ledger)).value_or(INFINITY);
  const bool fits = noted >= 0 && noted + static_cast<double>(bytes) <= static_cast<double>(cap_);
  const uintmax_t used = fits ? static_cast<uintmax_t>(noted) : make_room(bytes);
  is_full_ = used + bytes > cap_;
  write_file(root_ / store_ledger, std::to_string(is_full_ ? used : used + bytes));
  if (is_full_) {
    log_warning("{} is full, so the remaining tiles are not stored; --features_gb sets its cap", root_.string());
  } else {
    tensors::write_safetensors(file_of(tile), contents);
  }
}

}  // namespace pathvg::tiles
