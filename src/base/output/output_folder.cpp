#include "base/output/output_folder.h"

#include <nlohmann/json.hpp>

#include <regex>

#include "base/core/digest.h"
#include "base/core/fail.h"
#include "base/core/json.h"

namespace pathvg {
namespace {

constexpr const char* file_list_name = ".pathvg-files";
constexpr int file_list_version = 1;

bool is_present(const fs::path& path) { return fs::is_symlink(path) || fs::exists(path); }

/// A subfolder may be a link to another disk, to which a file cannot be renamed.
void move_file(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) write_file(to, read_file(from));
}

}  // namespace

std::string literal_pattern(std::string_view name) {
  return std::regex_replace(std::string(name), std::regex(R"([\\^$.|?*+()\[\]{}])"), R"(\$&)");
}

OutputFolder::OutputFolder(fs::path folder, Claim claim)
    : folder_(folder.empty() ? "." : std::move(folder)), claim_(std::move(claim)) {
  if (fs::exists(folder_) && !fs::is_directory(folder_))
    refuse("{}: cannot be made a folder: it is a file", folder_.string());
  read_list();
  for (const std::string& name : files_matching(claim_.names)) refuse_unless_replaceable(name);
}

OutputFolder::~OutputFolder() {
  staging_guard_.reset();
  // Only an empty folder can be removed, which is one whose command wrote nothing after all.
  for (std::error_code has_files; const fs::path& folder : made_folders_) fs::remove(folder, has_files);
}

void OutputFolder::read_list() {
  const fs::path file = folder_ / file_list_name;
  list_.clear();
  if (fs::exists(file)) {
    const Json json = read_json(file);
    within(file.string(), [&] {
      try {
        check_format_version("file list", json.at("version"), file_list_version);
        json.at("commands").get_to(list_);
      } catch (const Json::exception& error) {
        refuse("is damaged; delete it, with the results beside it: {}", error.what());
      }
    });
  }
}

std::map<std::string, std::string> OutputFolder::writers_in(const fs::path& folder) {
  std::map<std::string, std::string> writers;
  if (std::error_code unreachable; !fs::exists(folder / file_list_name, unreachable)) return writers;
  for (const OutputFolder listed(folder, {}); const auto& [command, files] : listed.list_) {
    for (const auto& [name, checksums] : files) writers[name] = command;
  }
  return writers;
}

void OutputFolder::write_list() const {
  // The sorted kind of object takes many keys in n log n.
  const nlohmann::json json = {{"version", file_list_version}, {"commands", list_}};
  if (!claim_.command.empty())
    write_file(folder_ / file_list_name, json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

std::vector<std::string> OutputFolder::files_matching(const std::string& names) const {
  std::vector<std::string> files;
  if (names.empty() || !fs::is_directory(folder_)) return files;
  const std::regex pattern(names);
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    if (std::regex_match(name, pattern)) files.push_back(name);
    if (names.find(name + "/") == std::string::npos || !entry.is_directory()) continue;
    for (const auto& inner : fs::directory_iterator(entry)) {
      if (const std::string path = name + "/" + inner.path().filename().string(); std::regex_match(path, pattern))
        files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

bool OutputFolder::owns(const std::string& name) const {
  const auto own = list_.find(claim_.command);
  return own != list_.end() && own->second.contains(name) && fs::is_regular_file(folder_ / name) &&
         own->second.at(name).contains(file_sha256(folder_ / name));
}

std::vector<std::string> OutputFolder::missing_files() const {
  std::vector<std::string> missing;
  if (const auto own = list_.find(claim_.command); own != list_.end()) {
    for (const auto& [name, checksums] : own->second) {
      if (!is_present(folder_ / name)) missing.push_back(name);
    }
  }
  return missing;
}

void OutputFolder::refuse_unless_replaceable(const std::string& name) const {
  const fs::path file = folder_ / name;
  if (!is_present(file)) return;
  for (const fs::path& input : claim_.inputs) refuse_same_file(input, file);
  // An empty file, such as mktemp makes, has nothing to lose.
  if (owns(name) || (fs::is_regular_file(file) && fs::is_empty(file))) return;
  std::string cause = claim_.command.empty() ? "exists" : fmt::format("was not written by pathvg {}", claim_.command);
  for (const auto& [command, files] : list_) {
    if (files.contains(name))
      cause = fmt::format("{} pathvg {}",
                          command == claim_.command ? "has been changed since it was written by" : "is a result of",
                          command);
  }
  refuse("{}: {}, and would be replaced; move it away, or write somewhere else", file.string(), cause);
}

fs::path OutputFolder::staging() {
  if (!staging_guard_) {
    for (fs::path above = fs::absolute(folder_); !is_present(above); above = above.parent_path())
      made_folders_.push_back(above);
    make_folder(staging_guard_.emplace(folder_ / ".staging").temporary_folder());
  }
  return staging_guard_->temporary_folder();
}

void OutputFolder::commit(const std::string& last) { move_into_place(true, last); }

void OutputFolder::add_staged() { move_into_place(false, ""); }

void OutputFolder::move_into_place(bool deletes_stale, const std::string& last) {
  const fs::path from = staging();
  FileLock lock(folder_);
  lock.lock();
  read_list();
  std::map<std::string, std::string> staged;
  for (const auto& entry : fs::recursive_directory_iterator(from)) {
    if (entry.is_regular_file()) staged[entry.path().lexically_relative(from)] = file_sha256(entry.path());
  }
  for (const auto& [name, checksum] : staged) {
    if (!fs::is_regular_file(folder_ / name) || file_sha256(folder_ / name) != checksum)
      refuse_unless_replaceable(name);
    make_folder((folder_ / name).parent_path());
  }
  std::vector<std::string> stale = deletes_stale ? files_matching(claim_.names) : std::vector<std::string>();
  std::erase_if(stale, [&](const std::string& name) { return staged.contains(name) || !owns(name); });

  Checksums& own = list_[claim_.command];
  if (deletes_stale) std::erase_if(own, [&](const auto& file) { return !is_present(folder_ / file.first); });
  for (const auto& [name, checksum] : staged) own[name].insert(checksum);
  write_list();
  if (staged.contains(last)) fs::remove(folder_ / last);
  for (const std::string& name : stale) {
    fs::remove(folder_ / name);
    own.erase(name);
  }
  for (const auto& [name, checksum] : staged) {
    if (name != last) move_file(from / name, folder_ / name);
    own[name] = {checksum};
  }
  if (staged.contains(last)) move_file(from / last, folder_ / last);
  write_list();
  staging_guard_.reset();
  made_folders_.clear();
}

}  // namespace pathvg
