#include "base/core/json.h"

#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/json_builder.h"
#include "base/core/strings.h"

namespace pathvg {
namespace {

constexpr size_t max_line_bytes = size_t{1} << 20;

/// Reads up to the next LF, CR or CRLF, or until the line is just past the size limit. Returns false at the end of the
/// file.
bool next_line(std::FILE* file, std::string& line) {
  line.clear();
  while (line.size() <= max_line_bytes) {
    const int byte = getc_unlocked(file);
    if (byte == EOF) return !line.empty();
    if (byte == '\n') break;
    if (byte == '\r') {
      if (const int after = getc_unlocked(file); after != '\n') std::ungetc(after, file);
      break;
    }
    line.push_back(static_cast<char>(byte));
  }
  return true;
}

/// Counts the rows before any is parsed and kept, so that the refusal is quick and takes no memory.
void refuse_too_many_rows(const fs::path& path) {
  // A row takes at least two bytes with its line end, so a smaller file cannot pass the limit.
  if (fs::file_size(path) < 2 * max_rows) return;
  const File file = open_input(path);
  size_t rows = 0;
  for (std::string line; next_line(file.get(), line) && line.size() <= max_line_bytes;) {
    if (!trim(line).empty() && ++rows > max_rows) refuse("{}: past the limit of 10 million rows", path.string());
  }
}

std::string dump_any_bytes(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Tells the bytes of JSON's structure from those inside its strings.
class StringTracker {
 public:
  bool is_outside(char byte) {
    const bool was_inside = is_inside_;
    if (byte == '"' && !is_escaped_) is_inside_ = !is_inside_;
    is_escaped_ = is_inside_ && byte == '\\' && !is_escaped_;
    return !was_inside && !is_inside_;
  }

 private:
  bool is_inside_ = false;
  bool is_escaped_ = false;
};

/// Counts the commas of each open list as the file streams by.
void refuse_long_lists(const fs::path& path) {
  const File file = open_input(path);
  if (fs::file_size(path) < 2 * max_rows) return;
  std::vector<size_t> commas{0};
  StringTracker strings;
  for (int byte = 0; commas.size() < 100 && (byte = getc_unlocked(file.get())) != EOF;) {
    if (!strings.is_outside(static_cast<char>(byte))) continue;
    if (byte == '[' || byte == '{') commas.push_back(0);
    if ((byte == ']' || byte == '}') && commas.size() > 1) commas.pop_back();
    if (byte == ',' && ++commas.back() >= max_rows) refuse("{}: past the limit of 10 million rows", path.string());
  }
}

/// Python and older QuPath write these words for numbers that JSON cannot hold.
std::string with_null_for_nan(std::string_view text) {
  constexpr std::array<std::string_view, 3> words{"NaN", "Infinity", "-Infinity"};
  std::string valid;
  valid.reserve(text.size());
  for (StringTracker strings; !text.empty();) {
    const auto* word = words.end();
    if (strings.is_outside(text[0]))
      word = std::ranges::find_if(words, [&](auto one) { return text.starts_with(one); });
    valid += word == words.end() ? text.substr(0, 1) : "null";
    text.remove_prefix(word == words.end() ? 1 : word->size());
  }
  return valid;
}

Json parse_with(std::string_view text, RepeatedKeys repeats) {
  refuse_utf16(text);
  try {
    return build_json(text, repeats);
  } catch (const Json::exception& error) {
    std::string cause = error.what();
    // Drop the library's "[json.exception...] " tag. For a one-line text, drop "line 1, " too: the text may be any line
    // of a JSONL file.
    cause = cause.substr(cause.find("] ") + 2);
    if (text.find('\n') == std::string_view::npos && cause.starts_with("parse error at line 1, ")) cause.erase(15, 8);
    refuse("not valid JSON: {}", cause.substr(0, cause.find("; last read")));
  }
}

}  // namespace

Json parse_json(std::string_view text) { return parse_with(text, RepeatedKeys::refuse); }

Json parse_json_or_null(std::string_view text) try {
  return parse_with(text, RepeatedKeys::join);
} catch (const InputError&) {
  return nullptr;
}

Json read_foreign_json(const fs::path& path) {
  refuse_long_lists(path);
  const std::string text = with_null_for_nan(read_file(path));
  return within(path.string(), [&] { return parse_with(text, RepeatedKeys::join); });
}

Json read_json(const fs::path& path) {
  const std::string text = read_file(path);
  return within(path.string(), [&] { return parse_json(text); });
}

void write_json(const fs::path& path, const Json& value) { write_file(path, dump_any_bytes(value, 2) + "\n"); }

std::string json_line(const Json& value) { return dump_any_bytes(value, -1) + "\n"; }

std::string storable_name(const std::string& name) {
  if (Json::parse(dump_any_bytes(name, -1)) == name) return name;
  std::string escaped;
  for (const unsigned char byte : name)
    escaped += byte < 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  return escaped;
}

Json number_or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

std::string excerpt(const Json& value) {
  const std::string text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.size() <= 80 ? text : text.substr(0, 77) + "...";
}

std::vector<std::string> read_jsonl(const fs::path& path, const std::function<void(const Json&, size_t)>& visit) {
  const File file = open_input(path);
  refuse_too_many_rows(path);
  std::vector<std::string> problems;
  std::string line;
  size_t rows = 0;
  for (size_t number = 1; next_line(file.get(), line); ++number) {
    if (number == 1) within(path.string(), [&] { refuse_utf16(line); });
    if (line.size() > max_line_bytes) refuse("{}:{}: the line is past the limit of 1 MiB", path.string(), number);
    const std::string_view text = trim(strip_bom(line));
    if (text.empty()) continue;
    if (rows == 0 && (text == "[" || text == "{" || text.starts_with("[{"))) {
      refuse("{}: is a JSON list or indented JSON, not one object a line; convert it with jq -c", path.string());
    }
    ++rows;
    try {
      const Json row = parse_json(line);
      if (!row.is_object()) refuse("a line must hold one JSON object, but this is {}", excerpt(row));
      visit(row, number);
    } catch (const InputError& error) {
      problems.push_back(fmt::format("{}:{}: {}", path.string(), number, error.what()));
    }
  }
  return problems;
}

void check_format_version(std::string_view what, const Json& version, int newest) {
  if (!version.is_number() || version < 1) refuse("{} is not a version of the {} format", excerpt(version), what);
  if (version > newest) {
    refuse("its {} format is version {}, and this pathvg reads up to {}; upgrade pathvg", what, excerpt(version),
           newest);
  }
}

}  // namespace pathvg
