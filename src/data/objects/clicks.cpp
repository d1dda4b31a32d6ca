#include "data/objects/clicks.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include "base/core/fail.h"
#include "base/core/journal.h"
#include "base/core/strings.h"
#include "base/geometry/box_json.h"

namespace pathvg::objects {
namespace {

constexpr int clicks_version = 1;
constexpr std::array action_names{"name", "remove", "add"};

std::string time_now() {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()));
}

std::string class_name(const std::string& typed) {
  constexpr size_t longest = 100;
  std::string name = single_spaced(typed);
  if (text::text_key(name).empty() || name.size() > longest) refuse("a class needs a name of 1 to {} letters", longest);
  return name;
}

}  // namespace

Click Click::from_json(const Json& json) try {
  const auto* action = std::ranges::find(action_names, json.at("action").get<std::string>());
  if (action == action_names.end()) refuse("a click's action is name, remove or add, not {}", excerpt(json["action"]));
  Click click{static_cast<Action>(action - action_names.begin()), parse_point({json.at("x"), json.at("y")}, "a click"),
              "", json.value("time", ""), json.value("typical_area", 0.0)};
  if (click.action != Action::remove) click.text = class_name(json.at("text"));
  return click;
} catch (const Json::exception& error) {
  refuse("is not a click: {}", error.what());
}

ClickJournal::ClickJournal(const fs::path& folder, std::string slide_digest)
    : file_(folder / clicks_name), slide_digest_(std::move(slide_digest)) {
  if (!fs::exists(file_)) return;
  if (const std::string start = read_start(file_, 10);
      !std::string_view("{\"version\"").starts_with(start) && !starts_like(file_, "\"version\""))
    refuse("{}: was not written by pathvg review; move it away", file_.string());
  // A kill leaves only lines that are no JSON. Any other bad line has been edited, and may hold someone's work.
  std::vector<std::string> bad_lines;
  read_journal(file_, [&](const Json& row, size_t line) {
    const std::string failure = failure_of_item("it", [&] {
      check_format_version("clicks", row.at("version"), clicks_version);
      if (row.at("slide") == slide_digest_) replay(row);
    });
    if (!failure.empty()) bad_lines.push_back(fmt::format("line {}: {}", line, failure));
  });
  if (!bad_lines.empty()) refuse("{}: correct or delete these lines:{}", file_.string(), list_some(bad_lines));
}

void ClickJournal::replay(const Json& row) {
  if (row.at("action") == "undo") {
    if (!clicks_.empty()) clicks_.pop_back();
  } else if (row["action"] == "rename") {
    for (Click& click : clicks_) {
      if (text::text_key(click.text) == text::text_key(row.at("from").get<std::string>()))
        click.text = class_name(row.at("to"));
    }
  } else {
    clicks_.push_back(Click::from_json(row));
  }
}

void ClickJournal::record(const Json& entry) {
  Json row = {{"version", clicks_version}, {"slide", slide_digest_}, {"time", time_now()}};
  row.update(entry);
  JournalWriter journal(file_);
  journal.add(row);
  journal.sync();
  replay(row);
}

void ClickJournal::add(const Click& click) {
  record({{"action", action_names[static_cast<size_t>(click.action)]},
          {"x", click.place.x},
          {"y", click.place.y},
          {"text", click.text},
          {"typical_area", click.typical_area}});
}

void ClickJournal::undo() { record({{"action", "undo"}}); }

void ClickJournal::rename(const std::string& from, const std::string& to) {
  record({{"action", "rename"}, {"from", from}, {"to", class_name(to)}});
}

void write_namer(const fs::path& file, const std::optional<Namer>& namer, const std::string& checkpoint_sha256) {
  if (fs::exists(file) && !starts_like(file, "\"namer_version\""))
    refuse("{}: was not written by pathvg review; move it away", file.string());
  write_file(file, json_line({{"namer_version", clicks_version},
                              {"time", time_now()},
                              {"checkpoint_sha256", checkpoint_sha256},
                              {"namer", namer ? namer->to_json() : Json()}}));
}

std::optional<Namer> read_namer(const fs::path& file, const std::string& checkpoint_sha256) {
  Json json = read_json(file);
  return within(file.string(), [&]() -> std::optional<Namer> {
    check_format_version("namer", json.contains("namer_version") ? json["namer_version"] : Json(), clicks_version);
    if (json["checkpoint_sha256"] != checkpoint_sha256 || json["namer"].is_null()) return std::nullopt;
    return Namer::from_json(json["namer"]);
  });
}

}  // namespace pathvg::objects
