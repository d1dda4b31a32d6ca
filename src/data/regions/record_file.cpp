#include "data/regions/record_file.h"

#include <nlohmann/json.hpp>

#include <fstream>

#include "base/core/fail.h"

namespace pathvg::regions {
namespace {

constexpr std::string_view list_opening = R"(,"regions":[)";

}  // namespace

RecordWriter::RecordWriter(const fs::path& path, const Json& head) : file_(path) {
  const std::string text = json_line(head);
  file_.write(fmt::format("{}{}\n", text.substr(0, text.rfind('}')), list_opening));
}

void RecordWriter::add(const Json& region) {
  file_.write((std::exchange(is_empty_, false) ? "" : ",") + json_line(region));
}

void RecordWriter::commit() {
  file_.write("]}\n");
  file_.commit();
}

Json read_record(const fs::path& path, const std::function<void(const Json&)>& visit) {
  std::ifstream file(path);
  std::string line;
  if (!fs::is_regular_file(path) || !std::getline(file, line) || !line.ends_with(list_opening)) return read_json(path);
  return within(path.string(), [&] {
    Json head = parse_json(line + "]}");
    while (visit && line != "]}") {
      if (!std::getline(file, line)) refuse("is cut short");
      if (line != "]}") visit(parse_json(std::string_view(line).substr(line.starts_with(',') ? 1 : 0)));
    }
    return head;
  });
}

}  // namespace pathvg::regions
