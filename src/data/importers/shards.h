#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/core/files.h"

namespace pathvg::datasets {

struct Shard {
  fs::path file;
  std::string name;  ///< Its path in the data set, such as data/train-00000-of-00004.parquet, which names its split.
};

struct UnpackedShards {
  size_t images = 0;                   ///< Distinct files, including those that were already there.
  std::map<std::string, size_t> rows;  ///< The number of rows in each split file that the shards gave, by its path.
};

/// Lists the parquet files in a folder and its subfolders, or returns `path` itself if it is not a folder.
std::vector<Shard> list_shards(const fs::path& path);

/// Writes the images of parquet shards into `set / image_folder`, under their base names alone, so that no stored path
/// can lead outside. Shards that also have the columns bbox and expression give `set / SPLIT.jsonl`. A file that is
/// already there is never replaced, so running it again finishes what an interruption left.
UnpackedShards unpack_shards(const std::vector<Shard>& shards, const fs::path& set, const std::string& image_folder,
                             bool skip_invalid = false);

}  // namespace pathvg::datasets
