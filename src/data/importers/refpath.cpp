#include "data/importers/refpath.h"

#include <algorithm>

#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/progress.h"
#include "base/core/strings.h"
#include "base/image/image.h"
#include "base/net/archive.h"
#include "data/importers/parquet.h"
#include "data/importers/shards.h"
#include "data/splits/image_files.h"

namespace pathvg::datasets {
namespace {

constexpr const char* refpath_id = "fengluo/RefPath";
constexpr const char* refpath_images = "refpath_image";

/// The repository's paths, by what is done with them.
struct RepositoryFiles {
  std::vector<std::string> splits;
  std::vector<std::string> archives;
  std::vector<std::string> shards;
  std::vector<std::string> images;
  std::vector<std::string> others;
};

RepositoryFiles sort_files(const net::Repository& repository) {
  const std::optional<std::vector<std::string>> paths = repository.list_files();
  if (!paths) log_warning("the server does not list the files of {}, so the usual four are asked for", refpath_id);
  RepositoryFiles files;
  for (const std::string& path : paths.value_or(split("train.jsonl testA.jsonl testB.jsonl refpath_image.zip", ' '))) {
    const std::string extension = ascii_lower(fs::path(path).extension().string());
    if (base_name(path).starts_with('.') || extension == ".md") continue;
    if (extension == ".jsonl") {
      files.splits.push_back(path);
    } else if (extension == ".zip") {
      files.archives.push_back(path);
    } else if (extension == ".parquet") {
      files.shards.push_back(path);
    } else {
      (std::ranges::count(image::image_extensions, extension) > 0 ? files.images : files.others).push_back(path);
    }
  }
  return files;
}

void copy_from_hub(const net::Repository& repository, const std::string& name, const fs::path& target) {
  if (!write_if_absent(target, read_file(repository.file(name))))
    refuse("{}: differs from the hub's {}; move it away, or name another --output_dir", target.string(), name);
}

/// Downloads each split's file to the top of the folder, where splits are looked for. Files that share a base name keep
/// their paths in the repository.
void download_splits(const net::Repository& repository, const std::vector<std::string>& names, const fs::path& folder) {
  for (const std::string& name : names) {
    const bool is_unique = std::ranges::count(names, base_name(name), base_name) == 1;
    copy_from_hub(repository, name, folder / (is_unique ? base_name(name) : name));
  }
}

void download_single_images(const net::Repository& repository, const std::vector<std::string>& names,
                            const fs::path& folder) {
  Progress progress({"downloading", "images", std::ssize(names)});
  for (int64_t done = 0; const std::string& name : names) {
    // Images are written atomically, so one that exists is complete. Skipping it saves a request, which the hub limits.
    if (!fs::exists(folder / base_name(name))) copy_from_hub(repository, name, folder / base_name(name));
    progress.update(++done);
  }
}

void download_contents(const net::Repository& repository, const fs::path& folder) {
  const RepositoryFiles files = sort_files(repository);
  if (!files.others.empty())
    log_warning("passed over {} files of other kinds:{}", files.others.size(), list_some(files.others));
  if (files.archives.empty() && files.shards.empty() && files.images.empty())
    fail("{} holds no images as zip, parquet or single files; docs/refpath.md shows how to lay them out by hand",
         refpath_id);
  if (!files.shards.empty()) require_parquet_support();
  BaseNames names;
  for (const std::string& name : files.images) names.claim(name);

  download_splits(repository, files.splits, folder);
  size_t images = files.images.size();
  download_single_images(repository, files.images, folder / refpath_images);
  for (const std::string& name : files.archives)
    images += net::unpack_flat(repository.file(name), folder / refpath_images);
  std::vector<Shard> shards;
  for (const std::string& name : files.shards) shards.push_back({repository.file(name), name});
  images += unpack_shards(shards, folder, refpath_images).images;
  log_info("{} images are in {}", images, (folder / refpath_images).string());
}

}  // namespace

void download_refpath(const fs::path& folder, net::HubSettings hub) {
  const fs::path note = folder / "SOURCE.txt";  // Written last, so that its presence means a finished download.
  FileLock lock(folder / ".lock");
  if (!lock.try_lock()) refuse("{}: another process is fetching into it", folder.string());
  hub.cache = folder / ".download";
  if (fs::exists(note)) {
    log_info("RefPath is already there; remove {} to fetch what is missing", note.string());
  } else {
    download_contents(net::Repository::data_set(refpath_id, hub), folder);
    write_file(note,
               "RefPath, by Zhong et al. (github.com/ssecv/PathVG), from huggingface.co/datasets/fengluo/RefPath.\n"
               "Its licence is CC BY-NC-SA 4.0, which forbids commercial use.\n");
  }
  fs::remove_all(hub.cache);
}

}  // namespace pathvg::datasets
