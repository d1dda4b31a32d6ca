#pragma once

#include <map>
#include <string>

#include "base/core/files.h"

namespace pathvg::datasets {

/// A user's map from a set's class names to the phrases that stand for them.
class Phrases {
 public:
  /// Reads a JSON object, or a table of two columns. An empty path gives a map that changes nothing.
  explicit Phrases(fs::path path);

  /// The class's phrase, or the class itself if the map lacks it. An empty phrase means that the class is left out.
  std::string of(const std::string& name);
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool has(const std::string& name) const;

  /// Warns of the map's classes that were never asked for, which are probably misspelt.
  void warn_of_unused() const;

 private:
  struct Entry {
    std::string name;
    std::string phrase;
    bool is_used = false;
  };

  void add_table();
  void add(const std::string& name, const std::string& phrase);

  fs::path path_;
  std::map<std::string, Entry> entries_;  // By text_key.
};

}  // namespace pathvg::datasets
