#pragma once

#include <string>
#include <vector>

namespace pathvg {

/// An empty `bytes` or `path` is written as a null.
struct ShardRow {
  std::string bytes;
  std::string path;
  std::string expression = {};  ///< If the first row has one, the shard has the columns bbox and expression.
};

/// Writes a parquet file as Hugging Face's `datasets` does, with two rows in a row group. Returns its path.
std::string write_shard(const std::string& path, const std::vector<ShardRow>& rows, const char* box_column = "bbox");

}  // namespace pathvg
