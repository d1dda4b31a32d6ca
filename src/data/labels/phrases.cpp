#include "data/labels/phrases.h"

#include <nlohmann/json.hpp>

#include "base/core/csv_table.h"
#include "base/core/fail.h"
#include "base/core/json.h"
#include "base/core/log.h"
#include "base/core/strings.h"
#include "base/text/trained_texts.h"
#include "base/text/unicode.h"

namespace pathvg::datasets {

Phrases::Phrases(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) return;
  if (ascii_lower(path_.extension().string()) == ".json") {
    const Json map = read_json(path_);
    within(path_.string(), [&] {
      if (!map.is_object() || !std::ranges::all_of(map, &Json::is_string))
        refuse(R"(must be an object such as {{"WBC": "White blood cell"}})");
      for (const auto& [name, phrase] : map.items()) add(name, phrase);
    });
  } else {
    add_table();
  }
  if (entries_.empty()) refuse("{}: gives no class a phrase", path_.string());
}

void Phrases::add_table() {
  const ColumnNames phrase_columns{"phrase", "expression", "text"};
  const HeaderTest heads_phrases = has_column(phrase_columns);
  CsvTable table = CsvTable::read(path_, heads_phrases);
  if (table.header.empty()) return;
  within(path_.string(), [&] {
    const std::optional<size_t> named = find_column(table.header, phrase_columns);
    if (table.header.size() == 1 || (!named && table.header.size() > 2))
      refuse("each line must be a class and its phrase; put quotes around a phrase that holds a comma");
    if (!named) table.rows.insert(table.rows.begin(), {table.header});
    // pandas writes a first column without a name, which only numbers the rows.
    const size_t first = table.header.size() > 2 && table.header[0].empty() ? 1 : 0;
    const size_t phrase = named.value_or(1);
    const size_t name =
        find_column(table.header, {"class", "label", "name"}).value_or(phrase == first ? first + 1 : first);
    for (const auto& [cells, line] : table.rows) add(without_zero_fraction(cells.at(name)), cells[phrase]);
  });
}

void Phrases::add(const std::string& name, const std::string& phrase) {
  if (!text::is_utf8(name + phrase)) refuse("the text is not UTF-8; save the table as \"CSV UTF-8\"");
  const Entry entry{name, std::string(trim(phrase))};
  if (entries_.try_emplace(text::text_key(name), entry).first->second.phrase != entry.phrase)
    refuse("the class {} has two phrases", excerpt(name));
}

std::string Phrases::of(const std::string& name) {
  const auto found = entries_.empty() ? entries_.end() : entries_.find(text::text_key(name));
  if (found == entries_.end()) return name;
  found->second.is_used = true;
  return found->second.phrase;
}

bool Phrases::has(const std::string& name) const { return entries_.contains(text::text_key(name)); }

void Phrases::warn_of_unused() const {
  std::vector<std::string> unused;
  for (const auto& [key, entry] : entries_) {
    if (!entry.is_used) unused.push_back(entry.name);
  }
  if (!unused.empty()) log_warning("{}: no annotation has these classes:{}", path_.string(), list_some(unused));
}

}  // namespace pathvg::datasets
