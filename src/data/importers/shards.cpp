#include "data/importers/shards.h"

#include <algorithm>
#include <set>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/log.h"
#include "base/core/progress.h"
#include "base/core/strings.h"
#include "data/importers/foreign_boxes.h"
#include "data/importers/parquet.h"
#include "data/splits/split.h"

namespace pathvg::datasets {
namespace {

/// The last split that the shard's path names, as in train-00000-of-00004.parquet or test/0000.parquet; else train.
std::string split_of_shard(const std::string& name) {
  std::string words = ascii_lower(name);
  std::ranges::replace_if(words, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  std::string found = "train";
  for (const std::string& word : split(words, ' ')) {
    if (!split_named(word).empty()) found = split_named(word);
    if (word == "testa" || word == "testb") found = word == "testa" ? "testA" : "testB";
  }
  return found;
}

const char* extension_for(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return ".png";
  return bytes.starts_with("II") || bytes.starts_with("MM") ? ".tif" : ".jpg";
}

/// The base name of the image's stored path or, without one, of a column that names it. Empty if there is neither.
std::string stored_name(const EmbeddedImage& image, const Json& fields) {
  std::string path = image.path;
  for (const char* key : {"file_name", "filename", "image_name", "image_path", "image_id"}) {
    if (path.empty()) path = parse_id(fields, key);
  }
  if (path.empty()) return "";
  const std::string name = base_name(path);
  if (name.empty() || name.starts_with('.') || name.size() > 200 || name.find('\0') != std::string::npos)
    refuse("{} is no name for an image file", excerpt(path));
  return fs::path(name).has_extension() ? name : name + extension_for(image.bytes);
}

class ShardUnpacker {
 public:
  ShardUnpacker(fs::path set, std::string image_folder)
      : set_(std::move(set)), image_folder_(std::move(image_folder)) {}

  void add(const Shard& shard) {
    const std::string split = split_of_shard(shard.name);
    bool is_of_use = false;
    read_parquet(shard.file, [&](const ParquetRow& row) {
      const bool is_annotated = row.fields.contains("bbox") || row.fields.contains("expression");
      is_of_use = is_of_use || is_annotated || row.image;
      Json fields = row.fields;
      if (row.image) {
        const std::string name =
            within(fmt::format("row {}", row.number), [&] { return store_image(*row.image, fields, is_annotated); });
        fields["image"] = image_folder_ + "/" + name;
      }
      if (is_annotated) add_row(split, fields, fmt::format("{}: row {}", shard.name, row.number));
    });
    if (!is_of_use) log_warning("{}: has neither an image column (a struct of bytes and path) nor boxes", shard.name);
  }

  UnpackedShards finish(bool skip_invalid) {
    std::vector<std::string> problems;
    for (const auto& [split, rows] : splits_) {
      if (!fs::exists(file_of(split))) problems.insert(problems.end(), rows.problems.begin(), rows.problems.end());
    }
    if (!skip_invalid) refuse_bad_rows(problems);
    if (!problems.empty()) log_warning("left out {} bad rows:{}", problems.size(), list_some(problems));

    UnpackedShards unpacked{.images = images_.size(), .rows = {}};
    for (const auto& [split, rows] : splits_) {
      if (rows.count == 0) continue;
      if (write_if_absent(file_of(split), rows.lines)) {
        unpacked.rows[file_of(split)] = rows.count;
      } else {
        log_info("{} is kept as it is, in place of the shards' own rows", file_of(split).string());
      }
    }
    return unpacked;
  }

 private:
  struct Rows {
    std::string lines;
    size_t count = 0;
    std::vector<std::string> problems;
  };

  [[nodiscard]] fs::path file_of(const std::string& split) const { return set_ / (split + ".jsonl"); }

  /// Writes an image, and returns its file name. With `may_rename`, an image whose name is missing or taken is named by
  /// its digest. That is safe only if it brings its own row, which then points at the new name.
  std::string store_image(const EmbeddedImage& image, const Json& fields, bool may_rename) {
    if (image.bytes.empty())
      refuse("it holds no image, only the path {}; write the shards with the images embedded", excerpt(image.path));
    std::string name = stored_name(image, fields);
    if (name.empty() && !may_rename) refuse("its image has no path, so no split could refer to it");
    if (name.empty() || !write_if_absent(set_ / image_folder_ / name, image.bytes)) {
      const std::string taken = name;
      name = fmt::format("{:.16}{}", sha256(image.bytes), extension_for(image.bytes));
      if (!may_rename || !write_if_absent(set_ / image_folder_ / name, image.bytes))
        refuse("{} exists with other contents; two images may not share a base name",
               (set_ / image_folder_ / taken).string());
    }
    images_.insert(name);
    return name;
  }

  void add_row(const std::string& split, const Json& fields, const std::string& place) {
    Rows& rows = splits_[split];
    try {
      parse_annotation(fields);
      rows.lines += json_line(fields);
      ++rows.count;
    } catch (const InputError& error) {
      rows.problems.push_back(fmt::format("{}: {}", place, error.what()));
    }
  }

  fs::path set_;
  std::string image_folder_;
  std::set<std::string> images_;
  std::map<std::string, Rows> splits_;
};

}  // namespace

std::vector<Shard> list_shards(const fs::path& path) {
  if (!fs::is_directory(path)) return {{path, path.filename()}};
  std::vector<Shard> shards;
  for (const auto& entry : fs::recursive_directory_iterator(path)) {
    const fs::path& file = entry.path();
    if (ascii_lower(file.extension().string()) == ".parquet" && !entry.is_directory() &&
        !file.filename().string().starts_with('.'))
      shards.push_back({file, file.lexically_relative(path)});
  }
  if (shards.empty()) refuse("{}: holds no file that ends in .parquet", path.string());
  std::ranges::sort(shards, {}, &Shard::name);
  return shards;
}

UnpackedShards unpack_shards(const std::vector<Shard>& shards, const fs::path& set, const std::string& image_folder,
                             bool skip_invalid) {
  if (fs::is_directory(set / image_folder)) AtomicFile::remove_leftovers(set / image_folder);
  ShardUnpacker unpacker(set, image_folder);
  Progress progress({"unpacking", "shards", std::ssize(shards)});
  for (int64_t done = 0; const Shard& shard : shards) {
    unpacker.add(shard);
    progress.update(++done);
  }
  return unpacker.finish(skip_invalid);
}

}  // namespace pathvg::datasets
