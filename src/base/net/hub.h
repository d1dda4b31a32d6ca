#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/core/files.h"

namespace pathvg::net {

struct HubSettings {
  std::string endpoint = "https://huggingface.co";
  fs::path cache;
  std::string token;
  bool offline = false;
  int stall_seconds = 30;

  /// Reads the HF_* environment variables, with the meanings that Hugging Face's own client gives them.
  static HubSettings from_environment();
};

/// The files of a pretrained model: a local folder's, or a hub repository's through the cache that
/// Hugging Face's clients share.
class Repository {
 public:
  /// `source` is a folder if one has that name, else a hub id. The id may end in @ and a branch, a tag or a commit.
  explicit Repository(std::string source, HubSettings settings = HubSettings::from_environment());

  /// Opens a data set on the hub. `id` is never taken for a local folder.
  static Repository data_set(const std::string& id, HubSettings settings);

  /// The file's local path, after downloading it if need be. Returns nothing if the repository has no such file.
  [[nodiscard]] std::optional<fs::path> find(const std::string& name) const;
  [[nodiscard]] fs::path file(const std::string& name) const;
  /// The first of these files that the repository has.
  [[nodiscard]] fs::path first_of(const std::vector<std::string>& names) const;
  /// The paths of all the files of a repository on the hub. Returns nothing if the server cannot list files, as with a
  /// plain mirror.
  [[nodiscard]] std::optional<std::vector<std::string>> list_files() const;

  /// The local paths of the weights: model.safetensors or, if the repository has none, pytorch_model.bin. For weights
  /// in shards, they are those of the index and of each shard.
  [[nodiscard]] std::vector<fs::path> weights() const;

  /// The last part of the hub id, or the folder's own name. A folder in the cache is named after its repository.
  [[nodiscard]] std::string name() const;
  /// Whether name() is the hub's, and not one that a user gave a folder.
  [[nodiscard]] bool is_from_hub() const;

 private:
  enum class Kind : uint8_t { model, data_set };

  Repository(std::string source, HubSettings settings, Kind kind);
  [[nodiscard]] std::optional<fs::path> find_online(const std::string& name) const;
  [[nodiscard]] std::optional<fs::path> find_cached(const std::string& name, const std::string& why_offline) const;
  [[nodiscard]] std::optional<fs::path> cached_file(const std::string& name) const;
  [[noreturn]] void refuse_uncached(const std::string& name, const std::string& why_offline) const;
  [[nodiscard]] std::string cached_commit() const;

  std::string source_;  // Without the revision.
  std::string revision_ = "main";
  HubSettings settings_;
  Kind kind_;
  fs::path folder_;  // The repository's folder in the cache; empty if the source is a local folder.
};

}  // namespace pathvg::net
