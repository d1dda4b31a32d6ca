#include "base/net/hub.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <regex>
#include <set>

#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/net/download.h"
#include "base/net/hub_tree.h"
#include "base/net/retry.h"
#include "base/net/url.h"

namespace pathvg::net {
namespace {

/// Whether the text is a SHA-1 or SHA-256 in hexadecimal. Commits and etags become file names, so a server must not be
/// able to put anything else in them.
bool is_hash(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string etag_of(const HttpResponse& response) {
  std::string etag = response.header(response.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return etag;
}

uint64_t size_of(const HttpResponse& response) {
  const std::string size = response.header(response.status == 200 ? "content-length" : "x-linked-size");
  return std::strtoull(size.c_str(), nullptr, 10);
}

/// Sends HEAD requests until a response describes the file. A renamed repository redirects within the hub first.
HttpResponse describe(HttpRequest request, const std::string& endpoint) {
  HttpResponse response = http_head(request);
  for (int hops = 0;
       hops < 5 && response.redirect.starts_with(endpoint + "/") && !response.headers.contains("x-linked-etag");
       ++hops) {
    request.url = response.redirect;
    response = http_head(request);
  }
  throw_if_busy(response, fmt::format("{}: HTTP {}", request.shown(), response.status));
  return response;
}

/// The names of the files that an index of sharded weights refers to.
std::set<std::string> shards_in(const fs::path& index) {
  const Json json = read_json(index);
  if (!json.contains("weight_map") || !json["weight_map"].is_object() || json["weight_map"].empty())
    refuse("{}: has no weight_map", index.string());
  std::set<std::string> shards;
  for (const Json& shard : json["weight_map"]) {
    // A name with a folder in it could lead out of the repository.
    if (!shard.is_string() || shard.get<std::string>().find('/') != std::string::npos)
      refuse("{}: {} is not the name of a file beside it", index.string(), excerpt(shard));
    shards.insert(shard.get<std::string>());
  }
  return shards;
}

/// The revision as one part of an address. That of a pull request, such as refs/pr/1, has slashes.
std::string revision_in_url(const std::string& revision) {
  return fmt::format("{}", fmt::join(split(revision, '/'), "%2F"));
}

std::string environment_or(const char* name, const std::string& fallback) {
  const std::string value = environment(name);
  return value.empty() ? fallback : value;
}

/// A job script often sets such a variable in quotes, where the shell leaves a ~ as it is.
fs::path path_in_environment(const char* name, const fs::path& fallback) {
  const std::string value = environment_or(name, fallback);
  return value == "~" || value.starts_with("~/") ? environment("HOME") + value.substr(1) : value;
}

}  // namespace

HubSettings HubSettings::from_environment() {
  HubSettings settings;
  settings.endpoint = environment_or("HF_ENDPOINT", settings.endpoint);
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();
  const fs::path home =
      path_in_environment("HF_HOME", path_in_environment("XDG_CACHE_HOME", "~/.cache") / "huggingface");
  settings.cache = path_in_environment("HF_HUB_CACHE", path_in_environment("HUGGINGFACE_HUB_CACHE", home / "hub"));
  settings.token = trim(environment_or("HF_TOKEN", environment("HUGGING_FACE_HUB_TOKEN")));
  const fs::path token_file = path_in_environment("HF_TOKEN_PATH", home / "token");
  if (std::error_code unreadable; settings.token.empty() && fs::is_regular_file(token_file, unreadable))
    settings.token = trim(read_file(token_file));
  const std::string offline = ascii_lower(environment("HF_HUB_OFFLINE"));
  settings.offline = offline == "1" || offline == "true" || offline == "yes" || offline == "on";
  if (const long seconds = std::strtol(environment("HF_HUB_DOWNLOAD_TIMEOUT").c_str(), nullptr, 10); seconds > 0) {
    settings.stall_seconds = static_cast<int>(std::min(seconds, 3600L));
  }
  return settings;
}

Repository::Repository(std::string source, HubSettings settings)
    : Repository(std::move(source), std::move(settings), Kind::model) {}

Repository Repository::data_set(const std::string& id, HubSettings settings) {
  return {id, std::move(settings), Kind::data_set};
}

Repository::Repository(std::string source, HubSettings settings, Kind kind)
    : source_(std::move(source)), settings_(std::move(settings)), kind_(kind) {
  if (kind == Kind::model && fs::is_directory(source_)) return;
  static const std::regex hub_id(R"(((?:\w[\w.-]*/)?\w[\w.-]*)(?:@(\w[\w.-]*(?:/\w[\w.-]*)*))?)");
  std::smatch parts;
  if (source_.size() > 200 || !std::regex_match(source_, parts, hub_id)) {
    refuse("{}: no such file or folder, and not a hub id such as google-bert/bert-base-uncased", source_);
  }
  if (parts[2].matched) revision_ = parts[2];
  source_ = parts[1].str();
  folder_ = settings_.cache /
            fmt::format("{}--{}", kind == Kind::model ? "models" : "datasets", fmt::join(split(source_, '/'), "--"));
}

std::optional<fs::path> Repository::find(const std::string& name) const {
  if (folder_.empty()) {
    const fs::path path = fs::path(source_) / name;
    return fs::exists(path) ? std::optional(path) : std::nullopt;
  }
  if (settings_.offline) return find_cached(name, "HF_HUB_OFFLINE is set");
  // A commit never changes, so the hub need not be asked again.
  if (is_hash(revision_) && cached_file(name)) return cached_file(name);
  std::optional<fs::path> found;
  with_retries({}, [&] {
    try {
      found = find_online(name);
    } catch (const NetworkError& error) {
      // A busy hub is worth waiting for if the cache cannot stand in. A host without a network is not.
      if (dynamic_cast<const BusyError*>(&error) != nullptr && !cached_file(name)) throw;
      found = find_cached(name, error.what());
      log_warning("{}; using the cache", error.what());
    }
  });
  return found;
}

fs::path Repository::first_of(const std::vector<std::string>& names) const {
  try {
    for (const std::string& name : names) {
      if (auto path = find(name)) return *path;
    }
  } catch (const InputError&) {
    // Without a token, the hub does not even say which files a gated repository lacks. That must not hide a later one
    // of these files that the cache has.
    for (const std::string& name : names) {
      if (auto path = cached_file(name)) return *path;
    }
    throw;
  }
  if (!folder_.empty() && settings_.offline) refuse_uncached(names[0], "HF_HUB_OFFLINE is set");
  refuse("{}: has no {}, or does not exist", source_, fmt::join(names, " and no "));
}

fs::path Repository::file(const std::string& name) const { return first_of({name}); }

std::vector<fs::path> Repository::weights() const {
  std::vector<fs::path> files{first_of(
      {"model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json"})};
  if (files[0].extension() != ".json") return files;
  for (const std::string& shard : shards_in(files[0])) files.push_back(file(shard));
  return files;
}

bool Repository::is_from_hub() const {
  return !folder_.empty() ||
         (fs::absolute(source_) / "").lexically_normal().parent_path().parent_path().filename() == "snapshots";
}

std::string Repository::name() const {
  if (!folder_.empty()) return fs::path(source_).filename();
  const fs::path folder = (fs::absolute(source_) / "").lexically_normal().parent_path();
  if (folder.parent_path().filename() != "snapshots") return folder.filename();
  const std::string cached = folder.parent_path().parent_path().filename();
  const size_t dashes = cached.rfind("--");
  return dashes == std::string::npos ? cached : cached.substr(dashes + 2);
}

std::optional<std::vector<std::string>> Repository::list_files() const {
  if (settings_.offline) fail("{} cannot be downloaded: HF_HUB_OFFLINE is set", source_);
  const std::string address =
      fmt::format("{}/api/{}/{}/tree/{}", settings_.endpoint, kind_ == Kind::model ? "models" : "datasets", source_,
                  revision_in_url(revision_));
  return list_tree({address, settings_.token, settings_.stall_seconds});
}

std::string Repository::cached_commit() const {
  if (is_hash(revision_)) return fs::exists(folder_ / "snapshots" / revision_) ? revision_ : "";
  const fs::path reference = folder_ / "refs" / revision_;
  const std::string commit = fs::exists(reference) ? std::string(trim(read_file(reference))) : "";
  return is_hash(commit) ? commit : "";
}

std::optional<fs::path> Repository::cached_file(const std::string& name) const {
  const std::string commit = cached_commit();
  const fs::path path = folder_ / "snapshots" / commit / name;
  return !commit.empty() && fs::exists(path) ? std::optional(path) : std::nullopt;
}

std::optional<fs::path> Repository::find_cached(const std::string& name, const std::string& why_offline) const {
  if (auto path = cached_file(name)) return path;
  // `hf download` fetches a whole repository and notes no absent file, so what a cached model lacks counts as absent.
  const std::string commit = cached_commit();
  if (commit.empty() || (kind_ == Kind::data_set && !fs::exists(folder_ / ".no_exist" / commit / name)))
    refuse_uncached(name, why_offline);
  return std::nullopt;
}

void Repository::refuse_uncached(const std::string& name, const std::string& why_offline) const {
  if (kind_ == Kind::data_set) fail("{} of {} cannot be downloaded: {}", name, source_, why_offline);
  refuse("{} of {} is not in the cache {} ({}); run `pathvg fetch weights --config ...` where there is a network", name,
         source_, settings_.cache.string(), why_offline);
}

std::optional<fs::path> Repository::find_online(const std::string& name) const {
  const HttpRequest request{
      fmt::format("{}/{}{}/resolve/{}/{}", settings_.endpoint, kind_ == Kind::model ? "" : "datasets/", source_,
                  revision_in_url(revision_), escape_url_path(name)),
      settings_.token, settings_.stall_seconds};
  const HttpResponse response = describe(request, settings_.endpoint);
  std::string commit = response.header("x-repo-commit");
  const std::string error_code = response.header("x-error-code");
  if (response.status == 404 && error_code == "EntryNotFound") {
    // Hugging Face's own client reads this note, to tell offline an absent file from one that was never fetched.
    if (!is_hash(commit)) commit = cached_commit();
    if (const fs::path note = folder_ / ".no_exist" / commit / name; !commit.empty() && !fs::exists(note))
      write_file(note, "");
    return std::nullopt;
  }
  if (error_code == "RevisionNotFound") refuse("{}: has no branch, tag or commit called {}", source_, revision_);
  if (response.status >= 400) {
    // A stale token or a proxy must not hide what the cache has. A plain mirror says no more than 404 of an absent
    // file.
    std::optional<fs::path> cached = cached_file(name);
    if (cached) log_warning("{}: the hub answers HTTP {}; using the cached {}", source_, response.status, name);
    if (cached || (response.status == 404 && error_code.empty())) return cached;
    if (kind_ == Kind::model && !cached_commit().empty() && error_code != "GatedRepo") {
      log_warning("{}: the hub answers HTTP {}, so {} is taken for absent, as it is in the cache; check HF_TOKEN",
                  source_, response.status, name);
      return std::nullopt;
    }
    if (error_code == "GatedRepo")
      refuse("{0}: is gated; ask for access at {1}/{2}{0}, and then set HF_TOKEN to your token", source_,
             without_credentials(settings_.endpoint), kind_ == Kind::model ? "" : "datasets/");
    refuse(
        "{}: no such file or folder, and the hub answers HTTP {}; check the name, or set HF_TOKEN if it is private or "
        "gated",
        source_, response.status);
  }
  const std::string etag = etag_of(response);
  if (!is_hash(commit) || !is_hash(etag))
    throw NetworkError(request.shown() + ": the answer has no valid commit and checksum");
  if (is_hash(revision_) && commit != revision_)
    refuse("{}: the hub answers with commit {}, and not with the pinned {}", source_, commit, revision_);

  fs::path snapshot = folder_ / "snapshots" / commit / name;
  if (!fs::exists(snapshot)) {
    FileLock lock(settings_.cache / ".locks" / folder_.filename() / (etag + ".lock"));
    lock.lock();
    if (const fs::path blob = folder_ / "blobs" / etag; !fs::exists(blob)) {
      // A data set may have thousands of small files, which the caller counts.
      if (kind_ == Kind::model || size_of(response) > 10'000'000) log_info("downloading {} of {}", name, source_);
      download_checked({request, name, size_of(response), etag}, blob);
    }
    make_folder(snapshot.parent_path());
    if (!fs::is_symlink(snapshot))
      fs::create_symlink((folder_ / "blobs" / etag).lexically_relative(snapshot.parent_path()), snapshot);
  }
  if (cached_commit() != commit) write_file(folder_ / "refs" / revision_, commit);
  return snapshot;
}

}  // namespace pathvg::net
