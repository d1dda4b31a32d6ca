#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <functional>
#include <string>
#include <vector>

#include "base/core/files.h"
#include "base/core/json.h"
#include "pathvg/core/error.h"

namespace pathvg {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A new folder that goes with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] std::string path() const { return path_; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const;

 private:
  fs::path path_;
};

std::string source_path(const std::string& relative);
/// The folder that holds bin/ and tests/.
std::string build_path();
std::vector<Json> read_rows(const fs::path& path);
/// Sorted.
std::vector<std::string> names_in(const fs::path& folder);
/// The message of the InputError that the action throws, or "accepted".
std::string refusal(const std::function<void()>& action);

}  // namespace pathvg
