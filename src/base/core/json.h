#pragma once

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <optional>
#include <string_view>

#include "base/core/files.h"

namespace pathvg {

using Json = nlohmann::ordered_json;

inline constexpr size_t max_rows = 10'000'000;

/// Parses JSON that may contain comments. Refuses repeated keys, and nesting past 64 levels.
Json parse_json(std::string_view text);
/// For a server's or a model's reply, which may be anything.
Json parse_json_or_null(std::string_view text);
Json read_json(const fs::path& path);
/// Reads another program's export, in which NaN counts as null, and an object that stands twice under one key as one
/// object. Refuses a list of more than `max_rows` items before it takes the memory for them.
Json read_foreign_json(const fs::path& path);
void write_json(const fs::path& path, const Json& value);
/// One line of a JSONL file, with its line end.
std::string json_line(const Json& value);
/// A file's name as JSON can hold it: unchanged if it is UTF-8, and otherwise with its bytes outside ASCII as %XX.
std::string storable_name(const std::string& name);

/// JSON's way to say that a number is unknown.
Json number_or_null(std::optional<double> value);

/// The start of a value, short enough for a message.
std::string excerpt(const Json& value);

/// Calls `visit(row, line)` on each line that is not blank, counting lines from 1. Returns a message
/// "FILE:LINE: cause" for each line that is no JSON object or that `visit` refused.
[[nodiscard]] std::vector<std::string> read_jsonl(const fs::path& path,
                                                  const std::function<void(const Json&, size_t)>& visit);

/// Refuses a file that pathvg wrote if its format version is invalid, or newer than this program reads.
void check_format_version(std::string_view what, const Json& version, int newest);

}  // namespace pathvg
